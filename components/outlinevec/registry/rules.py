"""The gate's rules: from comparisons to a verdict, with its reason in words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

from outlinevec.bounds import Bounds, Fraction, NonNegative
from outlinevec.evaluation.results import MEANS, RECENT, SIMILARITY, Comparison


@dataclass(frozen=True)
class Verdict:
    passed: bool
    basis: str
    reason: str


@dataclass(frozen=True)
class Rules:
    """configs/gate.yaml explains these."""

    confidence: Annotated[float, Bounds(ge=0.5, lt=1)] = 0.95
    min_gain: NonNegative = 0.0
    tolerance: NonNegative = 0.03
    tolerances: Mapping[str, NonNegative] = field(default_factory=dict)
    similarity_floor: Fraction = 0.9
    agreement_floor: Fraction = 0.6
    approval: Literal["automatic", "manual"] = "automatic"

    def judge(
        self,
        basis: str,
        against_champion: Sequence[Comparison],
        against_base: Sequence[Comparison],
        agreement: float | None = None,
    ) -> Verdict:
        """A gain counts on the mean named `basis`, or on recent posts.

        `agreement` is the challenger's with the base model, where no labels judge it.
        """
        deciding = [c for c in against_champion if c.name in (basis, RECENT)]
        won = next((c for c in deciding if c.low is not None and c.low > self.min_gain), None)
        if won is None:
            shown = "; ".join(map(self._gain, deciding)) or "there are no development queries"
            return Verdict(False, basis, f"no sure gain: {shown}")
        faults = [
            *self._losses(against_champion, "the champion"),
            *self._losses(against_base, "the base model"),
            *(
                f"{SIMILARITY} is {c.challenger:.3f}, below the floor of {floor:.3f}"
                for c in against_base
                if c.name == SIMILARITY
                and c.challenger
                < (floor := c.champion - (1 - self.similarity_floor) * abs(c.champion))
            ),
        ]
        if agreement is not None and not agreement >= self.agreement_floor:
            faults.append(
                f"its cosines agree with the base model's at {agreement:.2f}, and below "
                f"{self.agreement_floor:g} only labelled queries can vouch for a model"
            )
        if faults:
            return Verdict(False, won.name, f"{self._gain(won)}, but {faults[0]}")
        return Verdict(True, won.name, f"{self._gain(won)}, and no set is worse than allowed")

    def _losses(self, comparisons: Sequence[Comparison], other: str) -> list[str]:
        return [
            f"{c.name} is {-c.gain:.3f} below {other}, where {allowed:g} is allowed"
            for c in comparisons
            if c.name not in MEANS
            and not c.gain >= -(allowed := self.tolerances.get(c.name, self.tolerance))
        ]

    def _gain(self, comparison: Comparison) -> str:
        bounds = "too few queries for an interval"
        if comparison.low is not None:
            bounds = (
                f"{self.confidence:.0%} interval {comparison.low:+.3f} to {comparison.high:+.3f}"
            )
        return f"{comparison.name} {comparison.gain:+.3f} ({bounds})"
