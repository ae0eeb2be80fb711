"""What the gate decided, and on which numbers. Each decision is kept as an MLflow run."""

from dataclasses import dataclass
from typing import Literal

Outcome = Literal["promoted", "kept", "awaiting approval", "rolled back"]


@dataclass(frozen=True)
class Comparison:
    """One development set, or a mean of several, for the challenger and the model it must beat.

    `low` and `high` bound the difference by a paired bootstrap; similarity sets have no bounds.
    """

    name: str
    challenger: float
    champion: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Decision:
    """`name` is the registered model; a contender is written as "outlinevec-static/3".

    `champion` is the version that holds the alias afterwards, and `former` the one before.
    """

    name: str
    outcome: Outcome
    reason: str
    basis: str  # what decided: "benchmarks", "label-free tasks", "by hand", ...
    challenger: str
    champion: int | None
    former: int | None
    against_champion: tuple[Comparison, ...] = ()
    against_base: tuple[Comparison, ...] = ()
    time: int = 0  # milliseconds since 1970
