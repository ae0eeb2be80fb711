"""What stands before every route: who may ask, how large a body may be, and the count of it all."""

import asyncio
import base64
import hmac
import ipaddress
import re
import time
from contextlib import suppress

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from outlinevec.limits import MEGABYTE
from outlinevec.serving import messages
from outlinevec.serving.messages import Refusal
from outlinevec.serving.metrics import Metrics

API_KEY = "OUTLINEVEC_API_KEY"
# Starlette's `request.url` puts the server's own address in the place of a Host that it dislikes.
_HOST = re.compile(r"(.+?)(?::[0-9]+)?")
_FORM_BYTES = 4096  # around a file


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, key: str, metrics: Metrics) -> None:
        self._app, self._key, self._metrics = app, key, metrics
        # The bytes received of each unfinished body, by its deadline. The longest silent is first.
        self._arriving: dict[asyncio.Timeout, int] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, start = Request(scope), time.perf_counter()

        async def counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", "none")
                self._metrics.requests.labels(route, message["status"]).inc()
                self._metrics.seconds.labels(route).observe(time.perf_counter() - start)
            await send(message)

        try:
            if not self._key:
                _check_address(request)
                _check_site(request)
            elif scope["path"] != "/health":
                self._check_key(request)
            if request.method == "POST":
                receive = await self._read(request, receive)
            await self._app(scope, receive, counted)
        except Refusal as refusal:
            await refusal.answer()(scope, receive, counted)
        return None

    def _check_key(self, request: Request) -> None:
        """A browser asks for the key as a password, and then sends it whoever made the request."""
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        key = given.strip().encode("latin-1") if scheme.lower() == "bearer" else b""
        if scheme.lower() == "basic":
            _check_site(request)
            with suppress(ValueError):
                key = base64.b64decode(given).partition(b":")[2]
        if not hmac.compare_digest(key, self._key.encode()):
            how = "as `Authorization: Bearer KEY`, or in a browser as the password"
            raise Refusal(401, f"send the API key, {how}")

    async def _read(self, request: Request, receive: Receive) -> Receive:
        """Read the body within the limits, and return what gives it to the route."""
        _check_size(request, int(request.headers.get("content-length", 0)))
        body, deadline = bytearray(), asyncio.timeout(messages.BODY_SECONDS)
        try:
            async with deadline:
                while (message := await receive())["type"] == "http.request":
                    body += message.get("body", b"")
                    _check_size(request, len(body))
                    if not message.get("more_body"):
                        break
                    self._make_room(deadline, len(body))
                else:
                    raise messages.hung_up()
        except TimeoutError as error:
            raise Refusal(408, "the body came too slowly; send it again") from error
        finally:
            self._arriving.pop(deadline, None)
        unread = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return replay

    def _make_room(self, deadline: asyncio.Timeout, size: int) -> None:
        """At the cost of those that have stalled, and never of one that is sending."""
        self._arriving.pop(deadline, None)
        while self._arriving and size + sum(self._arriving.values()) > messages.MAX_ARRIVING_BYTES:
            del self._arriving[stalled := next(iter(self._arriving))]
            if not stalled.expired():
                stalled.reschedule(0)
        self._arriving[deadline] = size


def _check_address(request: Request) -> None:
    """A web page could otherwise call the server, or point its own name at 127.0.0.1."""
    found = _HOST.fullmatch(request.headers.get("host", "").lower())
    if not (found and is_loopback(found[1].strip("[]"))):
        raise Refusal(403, f"without {API_KEY}, the server answers only to a loopback name")
    if _is_foreign(request):
        raise Refusal(403, f"without {API_KEY}, the server answers no page of another origin")


def _check_site(request: Request) -> None:
    """Another site may link here, and nothing else. Behind a proxy only the browser can tell."""
    site = request.headers.get("sec-fetch-site")
    is_link = request.method == "GET" and request.headers.get("sec-fetch-dest") == "document"
    if not is_link and (site not in ("same-origin", "none") if site else _is_foreign(request)):
        raise Refusal(403, "the server answers no page of another origin")


def _is_foreign(request: Request) -> bool:
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    return origin is not None and origin.partition("://")[2].lower() != host.lower()


def _check_size(request: Request, size: int) -> None:
    if request.scope["path"] == "/v1/search" and size > (most := messages.MAX_SEARCH_BYTES):
        raise Refusal(413, f"the body is over {most // 1024} KB; shorten the query or `sources`")
    if request.scope["path"] == "/similar":
        if size > (most := messages.MAX_REPORT_BYTES) + _FORM_BYTES:
            raise Refusal(413, f"the file is over {most // MEGABYTE} MB; use `outlinevec similar`")
    elif size > (most := messages.MAX_BODY_BYTES):
        raise Refusal(413, f"the body is over {most // MEGABYTE} MB; send fewer texts at once")
