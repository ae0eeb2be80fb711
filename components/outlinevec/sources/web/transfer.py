"""One HTTP request to an address that was checked, within a time and a size."""

import gzip
import io
import socket
import threading
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

import httpx

from outlinevec.errors import UnreadableDocument

AGENT = "outlinevec"
_HEADERS = {
    "User-Agent": f"{AGENT}/{version('outlinevec')}",
    "Accept": "*/*",
    "Accept-Encoding": "gzip",
    "Connection": "close",
}


@dataclass(frozen=True)
class Reply:
    """`content` is empty unless the status is 200."""

    status: int
    headers: httpx.Headers
    content: bytes


@cache
def _transport() -> httpx.HTTPTransport:
    # A client would log each address with its credentials. Connections are not kept, since the
    # pool would know one by its IP address, and lend it to a host that its certificate is not for.
    return httpx.HTTPTransport(limits=httpx.Limits(max_keepalive_connections=0))


def request(
    url: str, addresses: Sequence[str], headers: Mapping[str, str], seconds: float, size: int
) -> Reply:
    """GET `url` from the first of `addresses` that answers. Redirects are not followed."""
    try:
        target = httpx.URL(url)
        named = {**_HEADERS, **headers, "Host": target.netloc.decode()}
        with _deadline(seconds) as trace:
            limits = httpx.Timeout(seconds, connect=seconds / len(addresses)).as_dict()
            extras = {"trace": trace, "timeout": limits, "sni_hostname": target.raw_host.decode()}

            def send(address: str) -> Reply:
                pinned = target.copy_with(host=address)
                sent = httpx.Headers(named, encoding="latin-1")
                return _read(httpx.Request("GET", pinned, headers=sent, extensions=extras), size)

            for address in addresses[:-1]:
                with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                    return send(address)
            return send(addresses[-1])
    except (httpx.TimeoutException, TimeoutError) as error:
        raise UnreadableDocument("timeout", f"no whole answer in {seconds:g} s") from error
    except (httpx.InvalidURL, UnicodeError) as error:
        raise UnreadableDocument("bad link", "the address is malformed") from error
    except httpx.TransportError as error:
        raise UnreadableDocument("unreachable", f"{error!s:.200}") from error


@contextmanager
def _deadline(seconds: float) -> Iterator[Any]:
    """Cut the connection when time is up. httpx's own limits start again with each byte."""
    late = threading.Event()
    sockets: list[socket.socket] = []

    def cut() -> None:
        late.set()
        for opened in sockets:
            with suppress(OSError):  # the server has closed it
                opened.shutdown(socket.SHUT_RDWR)

    with ExitStack() as stack:

        def trace(event: str, info: Mapping[str, Any]) -> None:
            if event == "connection.connect_tcp.complete":
                # A copy, because TLS takes over the original.
                copy = info["return_value"].get_extra_info("socket").dup()
                sockets.append(stack.enter_context(copy))
                if late.is_set():
                    cut()

        timer = threading.Timer(seconds, cut)
        timer.start()
        stack.callback(timer.cancel)
        try:
            yield trace
        except httpx.TransportError:
            if not late.is_set():
                raise
        if late.is_set():
            raise TimeoutError


def _read(sent: httpx.Request, size: int) -> Reply:
    response = _transport().handle_request(sent)
    response.headers.encoding = "latin-1"
    body = bytearray()
    try:
        if response.status_code == httpx.codes.OK:
            _check_size(int(response.headers.get("content-length", 0)), size)
            for chunk in response.iter_raw():
                body += chunk
                _check_size(len(body), size)
    finally:
        response.close()
    content = _unpacked(bytes(body), response.headers.get("content-encoding", ""), size)
    return Reply(response.status_code, response.headers, content)


def _unpacked(content: bytes, encoding: str, size: int) -> bytes:
    try:
        if content and encoding.lower() == "deflate":
            stream = zlib.decompressobj(15 if content.startswith(b"x") else -15)
            content = stream.decompress(content, size + 1)
            _check_size(len(content), size)
            if not stream.eof:
                raise EOFError("it ends early")
        for _ in range(2):  # a .gz file may be compressed again on its way
            if content.startswith(b"\x1f\x8b"):
                content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(size + 1)
                _check_size(len(content), size)
    except (EOFError, OSError, zlib.error) as error:
        raise UnreadableDocument("truncated", f"damaged compressed data ({error})") from error
    return content


def _check_size(found: int, size: int) -> None:
    if found > size:
        raise UnreadableDocument("too large", f"over {size:,} bytes; raise `max_megabytes`")
