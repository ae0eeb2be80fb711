"""A table of stemmed words, in which a stem is known only by its hash.

A stem that the table lacks gets the row at which all training starts: signs that are read off its
hash. It therefore matches itself, in every model, and is nearly orthogonal to all other stems.

An export carries a copy of this file, which therefore imports nothing of outlinevec but `stems`.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Self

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
        self._row = lru_cache(1 << 15)(self._weighted_row)

    @classmethod
    def untrained(cls, language: Language, width: int = WIDTH) -> Self:
        keys, weights = np.empty(0, np.uint64), np.empty(0, np.float32)
        return cls(language, keys, weights, np.empty((0, width), np.float16))

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return WordTable, (self.language, self.keys, self.weights, self.rows)

    def vectors(self, texts: Sequence[str], *, as_half: bool = False) -> NDArray[np.float32]:
        """Of unit length. All texts without a stem get one vector.

        As a half of `hybrid`, a long text's is a little shorter. The other half then counts for
        more, which offsets the advantage that a cosine gives to short texts.
        """
        sums = np.zeros((len(texts), self.width), np.float32)
        for total, text in zip(sums, texts, strict=True):
            counts = Counter(self.language.stems(text) or [""])
            stems, roots = list(counts), np.sqrt(np.fromiter(counts.values(), np.float32))
            for start in range(0, len(stems), _STEMS_AT_ONCE):
                part = slice(start, start + _STEMS_AT_ONCE)
                total += roots[part] @ self._rows(stems[part])
            length = ((counts.total() + 5) / 30) ** -0.125 if as_half else 1
            total *= length / max(float(total @ total) ** 0.5, 1e-12)
        return sums

    def _rows(self, stems: Iterable[str]) -> NDArray[np.float32]:
        return np.array(list(map(self._row, stems)))

    def _weighted_row(self, stem: str) -> NDArray[np.float32]:
        if (place := self.places.get(key_of(stem))) is None:
            return starting_row(stem, self.width)
        return np.asarray(self.weights[place] * self.rows[place], np.float32)

    def write(self, folder: Path) -> None:
        arrays = {"keys": self.keys, "weights": self.weights, "rows": self.rows}
        (folder / _ARRAYS).write_bytes(safetensors.numpy.save(arrays))
        language = {"name": self.language.name, "stop_words": sorted(self.language.stop_words)}
        (folder / _LANGUAGE).write_text(json.dumps(language))

    @classmethod
    def read(cls, folder: Path) -> Self:
        language = Language(**json.loads((folder / _LANGUAGE).read_bytes()))
        return cls(language, **safetensors.numpy.load_file(folder / _ARRAYS))
