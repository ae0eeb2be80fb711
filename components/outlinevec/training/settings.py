"""A family's hyperparameters: the values that tuning may replace."""

from dataclasses import dataclass
from typing import Literal

from outlinevec.models.settings import Cell


@dataclass(frozen=True)
class Hyperparameters:
    hidden_size: int
    optimizer: Literal["adagrad", "adam"]
    learning_rate: float
    batch_size: int = 64
    cell: Cell = "gru"
    dropout: float = 0.0
    freeze_words: bool = False
    max_governors: int = 8
    softmax_samples: int = 512  # 0 trains with the full softmax
    clip_norm: float = 5.0


@dataclass(frozen=True)
class Schedule:
    """How long to train, and how often and on how many targets to measure development loss."""

    steps: int
    checks: int = 10
    dev_targets: int = 1000
