"""Eight bytes for each text, by which the steps that look at the whole corpus know it."""

import hashlib
from collections.abc import Iterable

import numpy as np

from outlinevec.corpus.records import Column

_FEWEST_TO_MERGE = 1 << 16


def keys_of(texts: Iterable[str]) -> Column:
    digests = b"".join(hashlib.sha256(text.encode()).digest()[:8] for text in texts)
    return np.frombuffer(digests, ">u8").astype(np.uint64)


def positions(keys: Column) -> Column:
    """What `splits.position` gives for their texts."""
    return np.asarray((keys >> 16) / (1 << 48))


def distinct(parts: Iterable[Column]) -> Column:
    """In order. Parts are merged as they come, so repeats take no memory."""
    found, waiting = [np.empty(0, np.uint64)], 0
    for part in parts:
        found.append(part)
        if (waiting := waiting + len(part)) > max(_FEWEST_TO_MERGE, len(found[0]) // 2):
            found, waiting = [_merged(found)], 0
    return _merged(found)


def _merged(parts: list[Column]) -> Column:
    keys = np.concatenate(parts)
    parts.clear()
    keys.sort()
    return np.delete(keys, np.flatnonzero(keys[1:] == keys[:-1]))


def more_often_than(times: int, parts: Iterable[Column]) -> Column:
    """The keys that occur more than so many times, in order."""
    keys = np.concatenate([np.empty(0, np.uint64), *parts])
    keys.sort()
    return distinct([keys[times:][keys[times:] == keys[:-times]]])


def among(keys: Column, ordered: Column) -> Column:
    if not len(ordered):
        return np.zeros(len(keys), np.bool_)
    return np.asarray(ordered.take(ordered.searchsorted(keys), mode="clip") == keys)


class Repeats:
    """Counts how often each key has come before. Only the keys that come too often are kept."""

    def __init__(self, most: int, parts: Iterable[Column]) -> None:
        self._most, self._keys = most, more_often_than(most, parts)
        self._counts = np.zeros(len(self._keys), np.int64)

    def allowed(self, keys: Column) -> Column:
        """For the same parts again, in order: whether a key is among its first `most`."""
        rows = np.flatnonzero(among(keys, self._keys))
        rows = rows[np.argsort(keys[rows], kind="stable")]
        places = self._keys.searchsorted(keys[rows])
        before = self._counts[places] + np.arange(len(rows)) - places.searchsorted(places)
        np.add.at(self._counts, places, 1)
        allowed = np.ones(len(keys), np.bool_)
        allowed[rows] = before < self._most
        return allowed


class Numbering:
    """Numbers some keys in the order in which they are first added."""

    def __init__(self, parts: Iterable[Column]) -> None:
        self._keys = distinct(parts)
        self._numbers, self._count = np.full(len(self._keys), -1, np.int32), 0

    def add(self, keys: Column) -> Column:
        """Which of them are new. They must differ from each other."""
        places = self._keys.searchsorted(keys)
        new = np.asarray(self._numbers[places] < 0)
        self._numbers[places[new]] = self._count + np.arange(new.sum())
        self._count += int(new.sum())
        return new

    def of(self, keys: Column) -> Column:
        return self._numbers[self._keys.searchsorted(keys)]
