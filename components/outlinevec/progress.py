"""How far a long loop is. The command line draws these log records as a bar on a terminal."""

import logging
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")

_SECONDS_BETWEEN_RECORDS = 1.0


@dataclass(frozen=True)
class Progress:
    what: str
    done: int
    total: int

    def __str__(self) -> str:
        return f"{self.what}: {self.done} of {self.total}"


def report(progress: Progress) -> None:
    """The record's message is the value itself, which any other handler prints as a line."""
    log.info(progress)


class Counter:
    """Reports a rising count now and then. Work that ends within a second says nothing."""

    def __init__(self, what: str, total: int) -> None:
        self.what, self.total, self.done = what, total, 0
        self._last, self._spoken = time.monotonic(), False

    def add(self, count: int) -> None:
        self.done += count
        due = time.monotonic() - self._last >= _SECONDS_BETWEEN_RECORDS
        if due or (self._spoken and self.done == self.total):
            report(Progress(self.what, self.done, self.total))
            self._last, self._spoken = time.monotonic(), True


def counted(items: Iterable[T], total: int, what: str) -> Iterator[T]:
    counter = Counter(what, total)
    for item in items:
        yield item
        counter.add(1)
