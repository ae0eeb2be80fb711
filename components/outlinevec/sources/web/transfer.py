"""One HTTP request to an address that was checked, within a time and a size."""

import asyncio
import gzip
import io
import os
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from urllib.parse import urlsplit
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

import brotli
import httpx

from outlinevec.errors import OutlinevecError, UnreadableDocument, message_of

AGENT = "outlinevec"
_HEADERS = {
    "User-Agent": f"{AGENT}/{version('outlinevec')}",
    "Accept": "*/*",
    "Accept-Encoding": "gzip, br",
    "Connection": "close",
}


@dataclass(frozen=True)
class Reply:
    """`content` is empty unless the status is 200."""

    status: int
    headers: httpx.Headers
    content: bytes


def proxy_for(url: str) -> str | None:
    """By HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY."""
    parts, proxies = urlsplit(url), getproxies_environment()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    names = parts.netloc.rpartition("@")[2], parts.hostname
    if not proxy or any(proxy_bypass_environment(name, proxies) for name in names):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


@cache
def _transport(proxy: str | None, *authorities: str | None) -> httpx.AsyncHTTPTransport:
    """httpx reads `authorities` itself. They are here so that a change gives a new transport."""
    # A client would log each address with its credentials. Connections are not kept, since the
    # pool would know one by its IP address, and lend it to a host that its certificate is not for.
    try:
        return httpx.AsyncHTTPTransport(
            limits=httpx.Limits(max_keepalive_connections=0), proxy=proxy
        )
    except OSError as error:
        named = "SSL_CERT_FILE" if authorities[0] else "SSL_CERT_DIR"
        raise OutlinevecError(f"{named} names no usable certificates ({error})") from error
    except (ValueError, ImportError, httpx.InvalidURL) as error:  # which may quote its password
        raise OutlinevecError("write the proxy's variable as http://HOST:PORT") from error


def request(
    url: str,
    addresses: Sequence[str],
    headers: Mapping[str, str],
    seconds: float,
    size: int,
    proxy: str | None = None,
) -> Reply:
    """GET `url` from the first of `addresses` that answers. Redirects are not followed.

    A `proxy` is given the host's name, since its own rules and log go by that.
    """
    transport = _transport(proxy, *map(os.environ.get, ("SSL_CERT_FILE", "SSL_CERT_DIR")))
    try:
        target = httpx.URL(url).copy_with(userinfo=b"")
        hosts = [target.host] if proxy else addresses
        named = httpx.Headers({**_HEADERS, **headers, "Host": target.netloc.decode()}, "latin-1")
        own_name = {} if proxy else {"sni_hostname": target.raw_host.decode()}
        extras = {"timeout": {"connect": seconds / len(hosts)}, **own_name}
        requests = [
            httpx.Request("GET", target.copy_with(host=host), headers=named, extensions=extras)
            for host in hosts
        ]
        # httpx's own time limits start again with each byte.
        return asyncio.run(asyncio.wait_for(_send(transport, requests, size), seconds))
    except (httpx.TimeoutException, TimeoutError) as error:
        raise UnreadableDocument("timeout", f"no whole answer in {seconds:g} s") from error
    except (httpx.InvalidURL, UnicodeError) as error:
        raise UnreadableDocument("bad link", "the address is malformed") from error
    except httpx.TransportError as error:
        cause: BaseException = error  # only the innermost says what went wrong
        while not getattr(cause, "errno", None) and (inner := cause.__cause__ or cause.__context__):
            cause = inner
        raise UnreadableDocument("unreachable", message_of(cause)) from error


async def _send(
    transport: httpx.AsyncHTTPTransport, requests: Sequence[httpx.Request], size: int
) -> Reply:
    for asked in requests[:-1]:
        with suppress(httpx.ConnectError, httpx.ConnectTimeout):
            return await _read(await transport.handle_async_request(asked), size)
    return await _read(await transport.handle_async_request(requests[-1]), size)


async def _read(response: httpx.Response, size: int) -> Reply:
    response.headers.encoding = "latin-1"
    body = bytearray()
    try:
        if response.status_code == httpx.codes.OK:
            _check_size(int(response.headers.get("content-length", 0)), size)
            async for chunk in response.aiter_raw():
                body += chunk
                _check_size(len(body), size)
    finally:
        await response.aclose()
    content = _unpacked(bytes(body), response.headers.get("content-encoding", ""), size)
    return Reply(response.status_code, response.headers, content)


def _unpacked(content: bytes, encoding: str, size: int) -> bytes:
    try:
        for step in reversed(encoding.lower().replace(",", " ").split() if content else ()):
            content = _undone(content, step, size)
        for _ in range(2):  # a .gz file may be compressed again on its way
            if content.startswith(b"\x1f\x8b"):
                content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(size + 1)
                _check_size(len(content), size)
    except (EOFError, OSError, zlib.error, brotli.error) as error:
        raise UnreadableDocument("truncated", f"damaged compressed data ({error})") from error
    return content


def _undone(content: bytes, encoding: str, size: int) -> bytes:
    """Servers name gzip where there is none, and charsets too, so those change nothing here."""
    if encoding == "deflate":
        stream = zlib.decompressobj(15 if content.startswith(b"x") else -15)
        content, whole = stream.decompress(content, size + 1), stream.eof
    elif encoding == "br":
        reader = brotli.Decompressor()
        content, whole = reader.process(content, output_buffer_limit=size + 1), reader.is_finished()
    elif encoding in ("zstd", "compress"):
        raise UnreadableDocument(
            "unsupported", f"the server sent {encoding}, which was not asked for"
        )
    else:
        return content
    _check_size(len(content), size)
    if not whole:
        raise EOFError("it ends early")
    return content


def _check_size(found: int, size: int) -> None:
    if found > size:
        raise UnreadableDocument("too large", f"over {size:,} bytes; raise `max_megabytes`")
