"""Which examples each step sees."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from outlinevec.corpus.examples import Ints


def training_rows(examples: int, batch_size: int, seed: int) -> Iterator[Ints]:
    """Batches of a fresh shuffle each epoch, without end.

    Batches are not grouped by length, which would bias each step towards one kind of sentence.
    The length buckets are made inside each batch instead.
    """
    size = min(batch_size, examples)
    for epoch in count():
        order = np.random.default_rng([seed, epoch]).permutation(examples)
        yield from order[: examples - examples % size].reshape(-1, size)


def held_out_rows(examples: int, most: int) -> Ints:
    """A fixed sample, the same for every model."""
    return np.sort(np.random.default_rng(0).permutation(examples)[:most])
