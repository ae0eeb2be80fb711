"""Nearest vectors: a scan of short binary codes makes a shortlist, which is scored exactly.

Nothing is clustered, so a filter can keep any rows without a loss of recall.
"""

from functools import cached_property
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from outlinevec.models.embedder import Vectors, unit

Rows = NDArray[np.int64]
Halves = NDArray[np.float16]

VECTORS, _CODES = "vectors.f16", "codes.safetensors"
BITS = 512
SHORTLIST = 1500
_ROWS_AT_ONCE = 1 << 14
_SAMPLE, _PAIRED = 1000, 200


def map_vectors(folder: Path, rows: int, dimension: int) -> Halves:
    return np.asarray(np.memmap(folder / VECTORS, np.float16, "r")).reshape(rows, dimension)


def write_codes(folder: Path, vectors: Halves) -> None:
    (folder / _CODES).write_bytes(safetensors.numpy.save(_coded(vectors)))


def _coded(vectors: Halves) -> dict[str, NDArray[Any]]:
    """A bit is the side of a random plane, through the vectors' centre, that a vector is on."""
    dimension, random = vectors.shape[1], np.random.default_rng(0)
    frames = [
        np.linalg.qr(random.normal(size=(dimension, min(dimension, BITS))))[0]
        for _ in range(0, BITS, dimension)
    ]
    planes = np.ascontiguousarray(np.hstack(frames)[:, :BITS], np.float32)
    centre = vectors[:: 1 + len(vectors) // _ROWS_AT_ONCE].mean(axis=0, dtype=np.float32)
    parts = (vectors[at : at + _ROWS_AT_ONCE] for at in range(0, len(vectors), _ROWS_AT_ONCE))
    codes = np.concatenate([_codes(part, centre, planes) for part in parts])
    return {"centre": centre, "planes": planes, "codes": codes}


def _codes(vectors: Vectors | Halves, centre: Vectors, planes: Vectors) -> NDArray[np.uint8]:
    return np.packbits((vectors - centre) @ planes > 0, axis=1)


class VectorIndex:
    def __init__(self, vectors: Halves, coded: dict[str, NDArray[Any]] | None = None) -> None:
        coded = coded or _coded(vectors)
        self.vectors, self._centre, self._planes = vectors, coded["centre"], coded["planes"]
        self._codes = faiss.IndexBinaryFlat(BITS)
        self._codes.add(coded["codes"])

    @classmethod
    def open(cls, folder: Path, rows: int) -> "VectorIndex":
        coded = safetensors.numpy.load_file(folder / _CODES)
        return cls(map_vectors(folder, rows, len(coded["centre"])), coded)

    def first(self, columns: int) -> "VectorIndex":
        """Of the same rows' first columns, at unit length."""
        return VectorIndex(unit(self.vectors[:, :columns].astype(np.float32)).astype(np.float16))

    def nearest(self, query: Vectors, count: int, allowed: NDArray[np.bool_] | None = None) -> Rows:
        """The best of the `allowed` rows, in order."""
        options = faiss.SearchParameters()
        if allowed is not None:
            bitmap = np.packbits(allowed, bitorder="little")
            selector = faiss.IDSelectorBitmap(len(bitmap), faiss.swig_ptr(bitmap))
            options.sel = selector
        code = _codes(query[None], self._centre, self._planes)
        most = min(max(SHORTLIST, 3 * count), len(self.vectors))
        found = self._codes.search(code, most, params=options)[1][0]
        rows: Rows = np.sort(found[found >= 0])
        return rows[np.argsort(-(self.at(rows) @ query), kind="stable")[:count]]

    def spread(self, query: Vectors) -> float:
        """The standard deviation of the query's cosines, which differs from model to model."""
        return float((self._sample @ query).std())

    def between(self, columns: int | None = None) -> tuple[float, float]:
        """The mean and standard deviation of two passages' cosine, in their first `columns`."""
        some = unit(self._sample[:: 1 + len(self._sample) // _PAIRED, :columns])
        cosines = (some @ some.T)[np.triu_indices(len(some), 1)]
        return (float(cosines.mean()), float(cosines.std())) if len(cosines) else (0, 0)

    @cached_property
    def _sample(self) -> Vectors:
        return self.vectors[:: 1 + len(self.vectors) // _SAMPLE].astype(np.float32)

    def at(self, rows: Rows) -> Vectors:
        """Faiss widens them four times as fast as numpy."""
        halves = faiss.ScalarQuantizer(self.vectors.shape[1], faiss.ScalarQuantizer.QT_fp16)
        return np.asarray(halves.decode(self.vectors[rows].view(np.uint8)))
