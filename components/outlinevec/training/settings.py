"""Each family's hyperparameters: the values that tuning may replace."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from outlinevec.models.settings import Cell


@dataclass(frozen=True)
class RecurrentSettings:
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
    cuda_graphs: bool = False


@dataclass(frozen=True)
class Schedule:
    """How long to train, and how often and on how many targets to measure development loss."""

    steps: int
    checks: int = 10
    dev_targets: int = 1000


@dataclass(frozen=True)
class PairSettings:
    """`kinds` weighs the pairs by kind; `distractors` is the share that get a second sentence."""

    kinds: Mapping[str, float]
    learning_rate: float
    batch_size: int
    scale: float
    distractors: float
    blend: float = 1.0  # how far the final weights lie from the base's towards the trained ones


@dataclass(frozen=True)
class StaticSettings(PairSettings):
    term_documents: int = 5  # a new word becomes a token if this many documents have it


@dataclass(frozen=True)
class TransformerSettings(PairSettings):
    top_layers: int = 4
    max_tokens: int = 64
    gpu_batch_size: int = 1024
    cache_above: int = 256  # texts in a step, beyond which gradients are cached
