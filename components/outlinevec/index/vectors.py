"""Nearest vectors: a scan of short binary codes makes a shortlist, which is scored exactly.

Nothing is clustered, so a filter can keep any rows without a loss of recall.
"""

from functools import cached_property
from pathlib import Path

import faiss
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from outlinevec.models.embedder import Vectors

Rows = NDArray[np.int64]
Halves = NDArray[np.float16]

VECTORS, _CODES = "vectors.f16", "codes.safetensors"
BITS = 512
SHORTLIST = 1500
_ROWS_AT_ONCE = 1 << 14
_SAMPLE = 1000


def map_vectors(folder: Path, rows: int, dimension: int) -> Halves:
    return np.asarray(np.memmap(folder / VECTORS, np.float16, "r")).reshape(rows, dimension)


def write_codes(folder: Path, vectors: Halves) -> None:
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
    stored = safetensors.numpy.save({"centre": centre, "planes": planes, "codes": codes})
    (folder / _CODES).write_bytes(stored)


def _codes(vectors: Vectors | Halves, centre: Vectors, planes: Vectors) -> NDArray[np.uint8]:
    return np.packbits((vectors - centre) @ planes > 0, axis=1)


class VectorIndex:
    def __init__(self, folder: Path, rows: int) -> None:
        stored = safetensors.numpy.load_file(folder / _CODES)
        self._centre, self._planes = stored["centre"], stored["planes"]
        self._codes = faiss.IndexBinaryFlat(BITS)
        self._codes.add(stored["codes"])
        self.vectors = map_vectors(folder, rows, len(self._centre))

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
        return rows[np.argsort(-self.cosines(query, rows), kind="stable")[:count]]

    def spread(self, query: Vectors) -> float:
        """The standard deviation of the query's cosines, which differs from model to model."""
        return float((self._sample @ query).std())

    @cached_property
    def _sample(self) -> Vectors:
        return self.vectors[:: 1 + len(self.vectors) // _SAMPLE].astype(np.float32)

    def cosines(self, query: Vectors, rows: Rows) -> Vectors:
        return self.vectors[rows].astype(np.float32) @ query
