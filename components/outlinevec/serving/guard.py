"""What stands before every route: who may ask, how much at once, and the count of it all."""

import asyncio
import hmac
import ipaddress
import time

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from outlinevec.limits import MEGABYTE
from outlinevec.serving import messages
from outlinevec.serving.messages import Refusal
from outlinevec.serving.metrics import Metrics

API_KEY = "OUTLINEVEC_API_KEY"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, key: str, metrics: Metrics) -> None:
        self._app, self._key, self._metrics = app, key, metrics
        self._waiting: dict[object, int] = {}  # the bytes of each request that is under way
        metrics.waiting.set_function(lambda: len(self._waiting))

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

        ticket = object()
        try:
            if scope["path"] != "/health":
                self._check_caller(request)
            if request.method == "POST":
                receive = await self._admitted(request, receive, ticket)
            await self._app(scope, receive, counted)
        except Refusal as refusal:
            await refusal.answer()(scope, receive, counted)
        finally:
            self._waiting.pop(ticket, None)
        return None

    def _check_caller(self, request: Request) -> None:
        if self._key:
            scheme, _, given = request.headers.get("authorization", "").partition(" ")
            right = hmac.compare_digest(given.strip().encode("latin-1"), self._key.encode())
            if not (right and scheme.lower() == "bearer"):
                raise Refusal(401, "send the API key, as `Authorization: Bearer KEY`")
        # A web page could otherwise point its own name at 127.0.0.1, and read the corpus.
        elif not is_loopback(request.url.hostname or ""):
            raise Refusal(403, f"without {API_KEY}, the server answers only to a loopback name")

    async def _admitted(self, request: Request, receive: Receive, ticket: object) -> Receive:
        """Read the body within the limits, and return what gives it to the route."""
        declared, body = int(request.headers.get("content-length", 0)), bytearray()
        self._reserve(ticket, declared)
        try:
            async with asyncio.timeout(messages.BODY_SECONDS):
                while True:
                    body += (message := await receive()).get("body", b"")
                    self._reserve(ticket, max(declared, len(body)))
                    if not message.get("more_body"):
                        break
        except TimeoutError as error:
            raise Refusal(408, f"the body did not come in {messages.BODY_SECONDS} s") from error
        unread = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return replay

    def _reserve(self, ticket: object, size: int) -> None:
        if size > (most := messages.MAX_BODY_BYTES):
            raise Refusal(413, f"the body is over {most // MEGABYTE} MB; send fewer texts at once")
        self._waiting[ticket] = size
        if (
            len(self._waiting) > messages.MAX_WAITING_REQUESTS
            or sum(self._waiting.values()) > messages.MAX_WAITING_BYTES
        ):
            del self._waiting[ticket]
            raise Refusal(429, "the queue is full; try again shortly")
