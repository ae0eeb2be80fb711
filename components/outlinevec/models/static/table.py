"""A table of stemmed words, in which a stem is known only by its hash.

A stem that the table lacks gets the row at which all training starts: signs that are read off its
hash. It therefore matches itself, in every model, and is nearly orthogonal to all other stems.

Saved models rely on every number here. An export carries a copy of this file, which therefore
imports nothing of outlinevec but `stems`.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from outlinevec.stems import Language

WIDTH = 384
_ARRAYS, _LANGUAGE = "words.safetensors", "language.json"
_KEY_BYTES = 8
_STEMS_AT_ONCE = 4096


def key_of(stem: str) -> int:
    return int.from_bytes(hashlib.shake_128(stem.encode()).digest(_KEY_BYTES), "little")


def starting_row(stem: str, width: int) -> NDArray[np.float32]:
    """Of unit length."""
    digest = hashlib.shake_128(stem.encode()).digest(_KEY_BYTES + -(-width // 8))
    bits = np.unpackbits(np.frombuffer(digest, np.uint8, offset=_KEY_BYTES), count=width)
    return (2 * bits.astype(np.float32) - 1) * np.float32(width**-0.5)


def _length_of_half(stems: int, mean_weight: float) -> float:
    """About 1 for a text like the corpus's. Where it is less, the transformer counts for more.

    That offsets the advantage that a cosine gives to short texts. And it leaves a text on another
    subject, whose stems are all rare in the corpus, mostly to the transformer.
    """
    familiarity = min(max((0.9 - mean_weight) / 0.35, 0.3), 1)
    return float(familiarity * ((stems + 5) / 30) ** -0.125)


class WordTable:
    """The stem with the hash `keys[n]` counts as `weights[n] * rows[n]`. Any other weighs 1."""

    def __init__(
        self,
        language: Language,
        keys: NDArray[np.uint64],
        weights: NDArray[np.float32],
        rows: NDArray[np.float16],
    ) -> None:
        self.language, self.keys, self.weights, self.rows = language, keys, weights, rows
        self.width: int = rows.shape[1]
        self.places = dict(zip(keys.tolist(), range(len(rows)), strict=True))
        self._entry = lru_cache(1 << 15)(self._weight_and_row)

    @classmethod
    def untrained(cls, language: Language, width: int = WIDTH) -> Self:
        keys, weights = np.empty(0, np.uint64), np.empty(0, np.float32)
        return cls(language, keys, weights, np.empty((0, width), np.float16))

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return WordTable, (self.language, self.keys, self.weights, self.rows)

    def vectors(self, texts: Sequence[str], *, as_half: bool = False) -> NDArray[np.float32]:
        """Of unit length, unless as a half of `hybrid`. All texts without a stem get one vector."""
        sums = np.zeros((len(texts), self.width), np.float32)
        for total, text in zip(sums, texts, strict=True):
            counts, rarity = list(Counter(self.language.stems(text) or [""]).items()), 0.0
            for start in range(0, len(counts), _STEMS_AT_ONCE):
                stems, times = zip(*counts[start : start + _STEMS_AT_ONCE], strict=True)
                weights, rows = map(np.array, zip(*map(self._entry, stems), strict=True))
                total += (np.sqrt(times) * weights).astype(np.float32) @ rows
                rarity += float(weights @ times)
            size = sum(times for _, times in counts)
            length = _length_of_half(size, rarity / size) if as_half else 1
            total *= length / max(float(total @ total) ** 0.5, 1e-12)
        return sums

    def _weight_and_row(self, stem: str) -> tuple[float, NDArray[np.float32]]:
        if (place := self.places.get(key_of(stem))) is None:
            return 1.0, starting_row(stem, self.width)
        return float(self.weights[place]), self.rows[place].astype(np.float32)

    def write(self, folder: Path) -> None:
        arrays: dict[str, Any] = {"keys": self.keys, "weights": self.weights, "rows": self.rows}
        (folder / _ARRAYS).write_bytes(safetensors.numpy.save(arrays))
        language = {"name": self.language.name, "stop_words": sorted(self.language.stop_words)}
        (folder / _LANGUAGE).write_text(json.dumps(language))

    @classmethod
    def read(cls, folder: Path) -> Self:
        language = Language(**json.loads((folder / _LANGUAGE).read_bytes()))
        return cls(language, **safetensors.numpy.load_file(folder / _ARRAYS))
