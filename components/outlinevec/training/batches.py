"""Which examples each step sees, and the thread that makes each batch ahead of its step."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from typing import Generic, TypeVar

import numpy as np

from outlinevec.corpus.recurrent.examples import Ints

Batch = TypeVar("Batch")


def training_rows(examples: int, batch_size: int, seed: int, step: int) -> Ints:
    """The batch of a step, which counts from 1. Each epoch is a fresh shuffle.

    Batches are not grouped by length, which would bias each step towards one kind of sentence.
    """
    size = min(batch_size, examples)
    epoch, place = divmod(step - 1, examples // size)
    return _shuffled(examples, seed, epoch)[place * size : (place + 1) * size]


@lru_cache(maxsize=1)
def _shuffled(examples: int, seed: int, epoch: int) -> Ints:
    return np.random.default_rng([seed, epoch]).permutation(examples)


def held_out_rows(examples: int, most: int) -> Ints:
    """A fixed sample, the same for every model."""
    return np.sort(np.random.default_rng(0).permutation(examples)[:most])


class Prefetcher(Generic[Batch]):
    """Gives a step's batch, and starts on the next one's. `waited` is in seconds."""

    def __init__(self, make: Callable[[int], Batch], ahead: bool) -> None:
        self._make = make
        self._thread = ThreadPoolExecutor(1) if ahead else None
        self._coming: dict[int, Future[Batch]] = {}
        self.waited = 0.0

    def __call__(self, step: int) -> Batch:
        start = time.perf_counter()
        batch = self._coming[step].result() if step in self._coming else self._make(step)
        self.waited += time.perf_counter() - start
        if self._thread is not None:
            self._coming = {step + 1: self._thread.submit(self._make, step + 1)}
        return batch
