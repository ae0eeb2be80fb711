"""Finds documents that are near-copies of earlier ones."""

import zlib
from collections.abc import Sequence

import numpy as np
from datasketch import LeanMinHash, MinHash, MinHashLSH
from numpy.typing import NDArray

from outlinevec.corpus.overlap import word_runs

_PERMUTATIONS = 128
_VALUE = np.uint32
_COPY_RUN = 5
_HASHING = {"seed": 1, "scheme": "affine32"}


def signature(document: Sequence[str]) -> str:
    """Its MinHash, in hexadecimal."""
    minhash = MinHash(_PERMUTATIONS, hashfunc=zlib.crc32, **_HASHING)
    runs = list(word_runs(document, _COPY_RUN))
    for start in range(0, len(runs), 10_000):  # each batch is a (runs, permutations) matrix
        minhash.update_batch(runs[start : start + 10_000])
    return np.asarray(minhash.hashvalues, _VALUE).tobytes().hex()


def near_copies(documents: Sequence[tuple[str, str]], similarity: float) -> dict[str, str]:
    """Map each document to an earlier one with at least this Jaccard similarity, if any."""
    # The index only proposes; a looser threshold there keeps it from missing true copies.
    index = MinHashLSH(threshold=0.75 * similarity, num_perm=_PERMUTATIONS)
    kept: dict[str, LeanMinHash] = {}
    copies: dict[str, str] = {}
    signatures = [np.frombuffer(bytes.fromhex(written), _VALUE) for _, written in documents]
    for place in _sharing_a_band(signatures, index.hashranges):
        identity, values = documents[place][0], signatures[place]
        minhash = LeanMinHash(hashvalues=values, **_HASHING)
        alike = [name for name in index.query(minhash) if minhash.jaccard(kept[name]) >= similarity]
        if alike:
            copies[identity] = min(alike)
        else:
            kept[identity] = minhash
            index.insert(identity, minhash)
    return copies


def _sharing_a_band(
    signatures: Sequence[NDArray[np.uint32]], bands: Sequence[tuple[int, int]]
) -> NDArray[np.intp]:
    """The index would propose no other, and takes kilobytes for each document that it holds."""
    shared = np.zeros(len(signatures), np.bool_)
    for start, end in bands:
        hashes = np.fromiter((hash(row[start:end].tobytes()) for row in signatures), np.int64)
        _, groups, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
        shared |= sizes[groups] > 1
    return np.flatnonzero(shared)
