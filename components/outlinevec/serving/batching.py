"""Encodes the texts of concurrent requests together. A lone request never waits for company."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from outlinevec.models.embedder import Vectors

Encode = Callable[[list[str]], Vectors]

# A request goes in slices, one at a time, so that a large one does not hold up a query.
_SLICE_CHARACTERS = 8000
_BATCH_CHARACTERS = 32_000


@dataclass(frozen=True)
class _Slice:
    encode: Encode
    texts: list[str]
    size: int
    done: "asyncio.Future[Vectors]"


def slices(texts: Sequence[str]) -> Iterator[list[str]]:
    start = size = 0
    for end, text in enumerate(texts, 1):
        size += len(text) + 1
        if size >= _SLICE_CHARACTERS or end == len(texts):
            yield list(texts[start:end])
            start, size = end, 0


class Batcher:
    def __init__(self, on_batch: Callable[[int], None]) -> None:
        self._waiting: deque[_Slice] = deque()
        self._worker: asyncio.Task[None] | None = None
        self._thread, self._on_batch = ThreadPoolExecutor(1), on_batch

    async def encode(self, encode: Encode, texts: list[str]) -> Vectors:
        """Requests share a batch if their `encode` is equal."""
        rows = []
        for part in slices(texts):
            done = asyncio.get_running_loop().create_future()
            self._waiting.append(_Slice(encode, part, len(part) + sum(map(len, part)), done))
            if self._worker is None or self._worker.done():
                self._worker = asyncio.create_task(self._work())
            rows.append(await done)
        return np.concatenate(rows) if rows else encode([])

    async def _work(self) -> None:
        while batch := self._next_batch():
            self._on_batch(len(batch))
            texts = [text for part in batch for text in part.texts]
            work = asyncio.wrap_future(self._thread.submit(batch[0].encode, texts))
            await asyncio.wait([work])
            start = 0
            for part in batch:
                start, rows = start + len(part.texts), slice(start, start + len(part.texts))
                if part.done.cancelled():
                    continue
                if error := work.exception():
                    part.done.set_exception(error)
                else:
                    part.done.set_result(work.result()[rows])

    def _next_batch(self) -> list[_Slice]:
        """Without the slices of the requests that have been given up."""
        self._waiting = deque(part for part in self._waiting if not part.done.cancelled())
        if not self._waiting:
            return []
        batch = [self._waiting.popleft()]
        size = batch[0].size
        for _ in range(len(self._waiting)):
            part = self._waiting.popleft()
            if part.encode == batch[0].encode and size + part.size <= _BATCH_CHARACTERS:
                batch.append(part)
                size += part.size
            else:
                self._waiting.append(part)
        return batch
