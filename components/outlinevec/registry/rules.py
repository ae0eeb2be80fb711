"""The gate's rules: from comparisons to a verdict, with its reason in words."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

from outlinevec.bounds import Bounds, Fraction, NonNegative
from outlinevec.evaluation.results import (
    FEWEST_TO_DECIDE,
    MADE_UP,
    MEANS,
    QUESTIONS,
    RECENT,
    SIMILARITY,
    Comparison,
    in_order,
)
from outlinevec.registry.attempts import Attempt

UNSURE = "no sure gain"


@dataclass(frozen=True)
class Verdict:
    passed: bool
    basis: str
    reason: str
    setback: float = 0.0  # as in `Attempt`, if the challenger passed


@dataclass(frozen=True)
class Rules:
    """configs/gate.yaml explains these."""

    confidence: Annotated[float, Bounds(ge=0.5, lt=1)] = 0.95
    min_gain: NonNegative = 0.0
    tolerance: NonNegative = 0.03
    tolerances: Mapping[str, NonNegative] = field(default_factory=dict)
    similarity_floor: Fraction = 0.9
    agreement_floor: Fraction = 0.7
    approval: Literal["automatic", "manual"] = "automatic"
    max_setback: NonNegative = 0.02
    max_questions_lost: NonNegative = 2.0

    def judge(
        self,
        basis: str,
        against_champion: Sequence[Comparison],
        against_base: Sequence[Comparison],
        agreement: float | None = None,
        attempt: Attempt = Attempt(),  # noqa: B008  (it is frozen)
        aside: Collection[str] = (),
    ) -> Verdict:
        """A gain counts on judged questions, on the mean named `basis`, or on recent posts.

        `agreement` is the challenger's with the base model, where no labels judge it. A set that
        is `aside` counts only where the loss on it is sure.
        """
        names = (basis, RECENT) if attempt.number > 1 else (basis,)
        deciding = [
            attempt.widened(c, self.confidence)
            for c in in_order(against_champion)
            if c.name in names or (c.questions or 0) >= FEWEST_TO_DECIDE
        ]
        won = next((c for c in deciding if c.low is not None and c.low > self.min_gain), None)
        if won is None:
            shown = "; ".join(self._gain(c, attempt) for c in deciding)
            if attempt.number > 1 and shown:
                shown += f"; intervals widen, and this is challenger {attempt.number} in a year"
            return Verdict(False, basis, f"{UNSURE}: {shown or 'there are no development queries'}")
        setback = attempt.setback_after(next((c for c in deciding if c.name == basis), None))
        proved = won.name == QUESTIONS  # so that made-up queries have no more to say
        sides = {"the champion": against_champion, "the base model": against_base}
        faults = [
            *(
                loss
                for other, found in sides.items()
                for c in found
                if not (proved and c.name in MADE_UP) and (loss := self._loss(c, other, aside))
            ),
            *(
                f"{SIMILARITY} is {c.challenger:.3f}, below the floor of {floor:.3f}"
                for c in against_base
                if c.name == SIMILARITY
                and c.challenger
                < (floor := c.champion - (1 - self.similarity_floor) * abs(c.champion))
            ),
        ]
        if not proved and agreement is not None and not agreement >= self.agreement_floor:
            faults.append(
                f"its cosines correlate with the base model's at only {agreement:.2f}, and "
                f"without labelled queries they must reach {self.agreement_floor:g}"
            )
        if won.name == RECENT and not setback <= self.max_setback:
            faults.append(
                f"on the {basis} it may be {setback:.3f} below an earlier champion, where "
                f"{self.max_setback:g} is allowed"
            )
        gain = self._gain(won, attempt)
        if faults:
            return Verdict(False, won.name, f"{gain}, but {faults[0]}")
        return Verdict(True, won.name, f"{gain}, and no task lost more than allowed", setback)

    def _loss(self, c: Comparison, other: str, aside: Collection[str]) -> str | None:
        """The more judged questions there are, the smaller is the mean loss that refuses."""
        sure = c.high is not None and c.high < 0
        if c.questions:
            if not sure and c.gain * c.questions >= -self.max_questions_lost:
                return None
            return f"on {c.questions:.0f} {c.name} it scores {-c.gain:.3f} below {other}"
        allowed = self.tolerances.get(c.name, self.tolerance)
        if c.name in MEANS or (c.name in aside and not sure) or c.gain >= -allowed:
            return None
        return f"on {c.name} it scores {-c.gain:.3f} below {other}, where {allowed:g} is allowed"

    def _gain(self, comparison: Comparison, attempt: Attempt) -> str:
        bounds = "too few queries for an interval"
        if comparison.low is not None:
            needed = attempt.level(self.confidence, comparison.name)
            level = 100 - float(f"{100 * (1 - needed):.1g}")
            level = 100 * needed if needed == self.confidence else level
            bounds = f"{level:.10g}% interval {comparison.low:+.3f} to {comparison.high:+.3f}"
        return f"the gain on the {comparison.name} is {comparison.gain:+.3f} ({bounds})"
