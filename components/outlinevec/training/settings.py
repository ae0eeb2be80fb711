"""The settings that families share: a schedule, those of training on pairs, and tuning's ranges."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from outlinevec.bounds import Bounds, Count, Fraction, Name, Positive
from outlinevec.corpus.pair_kinds import Kind

Rate = Annotated[float, Bounds(gt=0, le=1e36)]  # more overflows a 32-bit float
Batch = Annotated[int, Bounds(ge=2)]
STEPS_SHARE = "steps_share"
"""What a search space may name besides a family's settings: a factor on the steps."""


@dataclass(frozen=True)
class Schedule:
    """How long to train, and how often and on how many targets to measure development loss."""

    steps: Count
    checks: Count = 10
    dev_targets: Count = 1000

    def scaled(self, share: float) -> "Schedule":
        steps = math.ceil(self.steps * share)
        return replace(self, steps=steps, checks=min(self.checks, steps))


@dataclass(frozen=True)
class PairSettings:
    """`kinds` weighs the pairs by kind; with None, the weights follow from the corpus.

    `distractors` is the share of the curated pairs' sentences that get a second one.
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


def with_values(settings: Mapping[str, Any], chosen: Mapping[str, Any]) -> dict[str, Any]:
    """A name such as `boosts.heading` is that of an entry in a setting. Others are passed over."""
    values = dict(settings)
    for name, value in chosen.items():
        setting, _, entry = name.partition(".")
        if setting in values:
            values[setting] = {**values[setting], entry: value} if entry else value
    return values
