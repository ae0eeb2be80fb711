"""The settings that families share: a schedule, those of training on pairs, and tuning's ranges."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal

from outlinevec.bounds import Bounds, Count, Fraction, Name, Positive

Rate = Annotated[float, Bounds(gt=0, le=1e36)]  # more overflows a 32-bit float
Kind = Literal["link", "table", "title", "heading", "list", "window", "passage", "subject", "label"]
Batch = Annotated[int, Bounds(ge=2)]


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
    batch_size: Batch
    scale: Positive
    distractors: Fraction
    blend: Fraction = 1.0  # how far the final weights lie from the base's towards the trained ones


@dataclass(frozen=True)
class Range:
    """The values that tuning may try for one setting."""

    low: int | float
    high: int | float
    log: bool = False

    def __post_init__(self) -> None:
        if self.low > self.high or (self.log and self.low <= 0):
            raise ValueError("make `low` at most `high`, and above 0 for a log range")
