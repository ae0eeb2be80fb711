"""How far a long loop is. The command line draws these log records as a bar on a terminal."""

import logging
import re
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")

LINE = re.compile(r"(?P<what>.+): (?P<done>\d+) of (?P<total>\d+)")
_SECONDS_BETWEEN_LINES = 1.0


def counted(items: Iterable[T], total: int, what: str) -> Iterator[T]:
    """Yield `items`. A loop that ends within a second says nothing."""
    last, spoken = time.monotonic(), False
    for done, item in enumerate(items, start=1):
        yield item
        if time.monotonic() - last >= _SECONDS_BETWEEN_LINES or (spoken and done == total):
            log.info("%s: %d of %d", what, done, total)
            last, spoken = time.monotonic(), True
