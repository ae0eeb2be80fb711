"""Finds a query's identifiers letter for letter."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from outlinevec.index.words import phrase_of
from outlinevec.spelling import plain

Identifiers = dict[str, re.Pattern[str]]
_plain = lru_cache(512)(plain)  # a search asks twice of each passage


def held(identifiers: Identifiers, text: str) -> list[str]:
    spelled = _plain(text) if identifiers else ""
    return [
        name for name, whole in identifiers.items() if name in spelled and whole.search(spelled)
    ]


def holding(
    identifiers: Identifiers,
    most: int,
    with_phrase: Callable[[tuple[str, ...]], Iterable[int]],
    text: Callable[[int], str],
) -> Iterator[int]:
    """The `most` best rows of each. Those that differ only in punctuation share one pass."""
    alike = defaultdict[tuple[str, ...], Identifiers](dict)
    for name, pattern in identifiers.items():
        alike[phrase_of(name)][name] = pattern
    for phrase, sought in alike.items():
        counts = Counter[str]()
        for row in with_phrase(phrase):
            for name in held(sought, text(row)):
                yield row
                counts[name] += 1
                if counts[name] == most:
                    del sought[name]
            if not sought:
                break
