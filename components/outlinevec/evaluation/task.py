"""What every benchmark task offers."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from outlinevec.corpus.overlap import HeldOutText

Vectors = NDArray[np.float32]
Encode = Callable[[Sequence[str]], Vectors]
Scores = dict[tuple[str, str], float]
"""By split and metric, such as ("dev", "mrr")."""

HELD_OUT = ("dev", "test")


class Task(Protocol):
    def score(self, encode: Encode) -> Scores: ...

    def baselines(self) -> dict[str, Scores]:
        """Scores of methods that need no trained encoder, by their name."""

    def held_out(self) -> HeldOutText: ...


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return scaled
