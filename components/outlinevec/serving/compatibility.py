"""Measures whether a model can go on with a store of another model's vectors."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from outlinevec.models.embedder import Embedder, Vectors, nonzero_unit

MEAN_COSINE, LEAST_COSINE = 0.99, 0.95
NEIGHBOURS, SHARED_NEIGHBOURS = 10, 0.9


def works_with(new: Embedder, old: Embedder, texts: Sequence[str]) -> bool:
    """Each text must keep its vector, and searches of a mixed store must keep their results.

    Cosines alone would pass any two models whose vectors all point nearly the same way.
    """
    if new.dimension != old.dimension:
        return False
    stored, added = nonzero_unit(old.encode(texts)), nonzero_unit(new.encode(texts))
    if not _alike(stored, added):
        return False
    before, after = nonzero_unit(old.encode_query(texts)), nonzero_unit(new.encode_query(texts))
    mixed = stored.copy()
    mixed[::2] = added[::2]
    shared = (_nearest(before, stored) & _nearest(after, mixed)).sum(axis=1).mean() / NEIGHBOURS
    return _alike(before, after) and bool(shared >= SHARED_NEIGHBOURS)


def _alike(old: Vectors, new: Vectors) -> bool:
    cosines = (old * new).sum(axis=1)
    return bool(cosines.mean() >= MEAN_COSINE and cosines.min() >= LEAST_COSINE)


def _nearest(queries: Vectors, store: Vectors) -> NDArray[np.bool_]:
    """For each text, which of the others are its neighbours."""
    cosines = queries @ store.T
    np.fill_diagonal(cosines, -np.inf)
    ranks: NDArray[np.intp] = np.argsort(-cosines, stable=True).argsort()
    return ranks < NEIGHBOURS
