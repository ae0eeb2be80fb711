"""Each family's hyperparameters, which are the keys of `models` in params.yaml."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal

from outlinevec.bounds import Bounds, Count, CountOrZero, Fraction, Name, Positive, Share
from outlinevec.models.settings import Cell

Rate = Annotated[float, Bounds(gt=0, le=1e36)]  # more overflows a 32-bit float
Kind = Literal["link", "table", "title", "heading", "list", "window", "passage", "subject", "label"]
_Batch = Annotated[int, Bounds(ge=2)]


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
class Schedule:
    """How long to train, and how often and on how many targets to measure development loss."""

    steps: Count
    checks: Count = 10
    dev_targets: Count = 1000


@dataclass(frozen=True)
class PairSettings:
    """`kinds` weighs the pairs by kind; with None, the weights follow from the corpus.

    `distractors` is the share of sentences that get a second one, except in passages' pairs.
    """

    base: Name = field(kw_only=True)
    kinds: Mapping[Kind, Annotated[float, Bounds(ge=0)]] | None
    learning_rate: Rate
    batch_size: _Batch
    scale: Positive
    distractors: Fraction
    blend: Fraction = 1.0  # how far the final weights lie from the base's towards the trained ones


@dataclass(frozen=True)
class StaticSettings(PairSettings):
    """`static` has only those of every family that trains on pairs."""


@dataclass(frozen=True)
class TransformerSettings(PairSettings):
    top_layers: Count = 4
    max_tokens: Annotated[int, Bounds(ge=8)] = 64
    gpu_batch_size: _Batch = 1024
    cache_above: Count = 256  # texts in a step, beyond which gradients are cached


@dataclass(frozen=True)
class HybridSettings:
    """With `static_share: null`, the share is chosen on the development queries."""

    static_share: Annotated[float, Bounds(gt=0, lt=1)] | None = 0.5


@dataclass(frozen=True)
class Range:
    """The values that tuning may try for one setting."""

    low: int | float
    high: int | float
    log: bool = False

    def __post_init__(self) -> None:
        if self.low > self.high or (self.log and self.low <= 0):
            raise ValueError("make `low` at most `high`, and above 0 for a log range")
