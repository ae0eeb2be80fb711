"""Reads a text that is over a model's limit in windows that fit, and joins their vectors."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, islice

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Window = tuple[str, int]
"""A part of a text, and how many tokens it has."""

MAX_CHARACTERS = 100_000
"""The most that a model with a limit reads at once, however few tokens that is."""

_SPECIAL_TOKENS = 8  # more than any tokenizer adds to a text
_CHARACTERS_PER_TOKEN = 8  # more than prose has
_WINDOWS_AT_ONCE = 256
_VISIBLE = re.compile(r"\S")
_UP_TO_LAST_SPACE = re.compile(r".*\s", re.DOTALL)


@dataclass(frozen=True)
class Limit:
    """A model reads `most` tokens, as `count` counts them. Its `prompt` takes some of those."""

    most: int
    count: Callable[[str], int]
    prompt: str = ""

    def fits(self, text: str) -> bool:
        given = self.prompt + text
        if len(given) + _SPECIAL_TOKENS <= min(self.most, MAX_CHARACTERS) and given.isascii():
            return True  # a token has at least one character
        return len(text) <= MAX_CHARACTERS and self.count(given) <= self.most

    def windows(self, text: str) -> Iterator[Window]:
        """All of a text but the white space between its windows. A blank text has one."""
        taken = self.count(self.prompt)
        room, start = max(1, self.most - taken), 0
        while visible := _VISIBLE.search(text, start):
            start, size = visible.start(), min(room * _CHARACTERS_PER_TOKEN, MAX_CHARACTERS)
            while True:
                window = _whole_words(text, start, size)
                tokens = self.count(self.prompt + window) - taken
                if tokens <= room or len(window) == 1:
                    break
                # By a tenth at least, since the tokens may lie unevenly.
                size = max(1, int(len(window) * min(room / tokens, 0.9)))
            yield window, max(1, tokens)
            start += len(window)
        if not start:
            yield "", 1


def _whole_words(text: str, start: int, size: int) -> str:
    """At most `size` characters. A word is cut only if the second half of them has no space."""
    end = start + size
    if end < len(text) and (space := _UP_TO_LAST_SPACE.match(text, end - size // 2, end + 1)):
        end = space.end() - 1
    return text[start:end]


def encode_whole(
    texts: list[str], limit: Limit, encode: Callable[[list[str]], Vectors], dimension: int
) -> Vectors:
    """`encode` gets only texts that fit, and only so many windows at once."""
    fits = np.fromiter(map(limit.fits, texts), bool, len(texts))
    if fits.all():
        return encode(texts)
    rows, long = np.empty((len(texts), dimension), np.float32), np.flatnonzero(~fits)
    if fits.any():
        rows[fits] = encode([texts[place] for place in np.flatnonzero(fits)])
    means = _Means(len(long), dimension)
    waiting = (
        (n, *window) for n, place in enumerate(long) for window in limit.windows(texts[place])
    )
    while batch := list(islice(waiting, _WINDOWS_AT_ONCE)):
        owners, windows, weights = zip(*batch, strict=True)
        means.add(owners, weights, encode(list(windows)))
    rows[long] = means.rows()
    return rows


def as_encoded(texts: Sequence[str], limit: Limit) -> Iterator[list[str]]:
    """What `encode_whole` would give its `encode`, call by call."""
    fits = list(map(limit.fits, texts))
    yield list(compress(texts, fits))
    long = (text for text, fit in zip(texts, fits, strict=True) if not fit)
    waiting = (window for text in long for window, _ in limit.windows(text))
    while batch := list(islice(waiting, _WINDOWS_AT_ONCE)):
        yield batch


def encode_whole_runs(
    runs: list[list[str]], limit: Limit, encode: Callable[[list[list[str]]], Vectors | None]
) -> Vectors | None:
    """For a model that reads the sentences before: a long one's windows follow each other."""
    cut = [[[(t, 1)] if limit.fits(t) else list(limit.windows(t)) for t in run] for run in runs]
    vectors = encode([[window for text in run for window, _ in text] for run in cut])
    if vectors is None:
        return None
    texts = [text for run in cut for text in run]
    means = _Means(len(texts), vectors.shape[1])
    owners = [n for n, text in enumerate(texts) for _ in text]
    means.add(owners, [tokens for text in texts for _, tokens in text], vectors)
    return means.rows()


class _Means:
    """Each text's weighted mean, scaled to its vectors' mean length: unit vectors give one."""

    def __init__(self, texts: int, dimension: int) -> None:
        self._sums = np.zeros((texts, dimension))
        self._lengths, self._weights = np.zeros((2, texts))

    def add(self, owners: Sequence[int], weights: Sequence[int], vectors: Vectors) -> None:
        places, weighted = np.array(owners), vectors * np.array(weights, np.float64)[:, None]
        np.add.at(self._sums, places, weighted)
        np.add.at(self._lengths, places, np.linalg.norm(weighted, axis=1))
        np.add.at(self._weights, places, np.array(weights))

    def rows(self) -> Vectors:
        found = np.maximum(np.linalg.norm(self._sums, axis=1), 1e-12)
        return np.asarray(self._sums * (self._lengths / self._weights / found)[:, None], np.float32)
