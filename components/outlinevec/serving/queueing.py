"""Admits requests while there is room for their work, and gives one up when its client does."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from outlinevec.serving import messages
from outlinevec.serving.messages import Refusal

# Work is counted in bytes of text. However short, a request and each of its texts cost something.
_PER_REQUEST, _PER_TEXT = 4096, 64


class Queue:
    def __init__(self) -> None:
        self.requests = self._work = 0

    async def run(
        self, request: Request, texts: int, answer: Callable[[], Coroutine[Any, Any, Response]]
    ) -> Response:
        """A request may take half of the room that is left, so large ones never shut out small."""
        work = len(await request.body()) + _PER_REQUEST + _PER_TEXT * texts
        if self._work + 2 * work > messages.MAX_WAITING_WORK:
            raise Refusal(429, "the queue is full; try again shortly")
        self.requests, self._work = self.requests + 1, self._work + work
        answering = asyncio.create_task(answer())
        leaving = asyncio.ensure_future(request.receive())  # after the body, only a disconnect
        try:
            await asyncio.wait([answering, leaving], return_when=asyncio.FIRST_COMPLETED)
            if answering.done():
                return answering.result()
            raise messages.hung_up()
        finally:
            answering.cancel()
            leaving.cancel()
            self.requests, self._work = self.requests - 1, self._work - work
