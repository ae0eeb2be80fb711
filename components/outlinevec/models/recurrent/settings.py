"""The recurrent families' hyperparameters, and the shape that is stored with their weights."""

from dataclasses import dataclass
from typing import Literal

from outlinevec.bounds import Count, CountOrZero, Positive, Share
from outlinevec.training.settings import Rate

Cell = Literal["gru", "lstm"]


@dataclass(frozen=True)
class RecurrentSettings:
    hidden_size: Count
    optimizer: Literal["adagrad", "adam"]
    learning_rate: Rate
    batch_size: Count = 64
    cell: Cell = "gru"
    dropout: Share = 0.0
    freeze_words: bool = False
    max_governors: Count = 8
    softmax_samples: CountOrZero = 512  # 0 trains with the full softmax
    clip_norm: Positive = 5.0
    cuda_graphs: bool = False
    mixed_precision: bool = True  # products in bfloat16, where the hardware has it


@dataclass(frozen=True)
class Architecture:
    key: str
    vocabulary_size: int
    word_size: int
    hidden_size: int
    max_words: int
    cell: Cell = "gru"
    dropout: float = 0.0
    kinds: tuple[str, ...] = ()  # the dependency kinds in the training data
    max_governors: int = 8  # K
    oov_positions: int = 4  # η
