"""Finds documents that are near-copies of earlier ones."""

import zlib
from collections.abc import Iterable, Sequence

from datasketch import MinHash, MinHashLSH

from outlinevec.corpus.overlap import word_runs

_COPY_RUN = 5
_PERMUTATIONS = 128


def signature(document: Sequence[str]) -> MinHash:
    minhash = MinHash(_PERMUTATIONS, hashfunc=zlib.crc32)
    runs = list(word_runs(document, _COPY_RUN))
    for start in range(0, len(runs), 10_000):  # each batch is a (runs, permutations) matrix
        minhash.update_batch(runs[start : start + 10_000])
    return minhash


def near_copies(documents: Iterable[tuple[str, MinHash]], similarity: float) -> dict[str, str]:
    """Map each document to an earlier one with at least this Jaccard similarity, if any."""
    # The index only proposes; a looser threshold there keeps it from missing true copies.
    index = MinHashLSH(threshold=0.75 * similarity, num_perm=_PERMUTATIONS)
    kept: dict[str, MinHash] = {}
    copies: dict[str, str] = {}
    for identity, minhash in documents:
        alike = [name for name in index.query(minhash) if minhash.jaccard(kept[name]) >= similarity]
        if alike:
            copies[identity] = min(alike)
        else:
            kept[identity] = minhash
            index.insert(identity, minhash)
    return copies
