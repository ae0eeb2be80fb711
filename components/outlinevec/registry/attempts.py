"""What a gate must remember if it is asked every night: each challenger is a chance for noise.

The first challenger of a year must pass the plain interval. Later ones share as much chance of
error again, in ever smaller parts, so that the whole year stays within 1 - confidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

from outlinevec.evaluation.results import Comparison

YEAR = 365 * 24 * 3600 * 1000  # in milliseconds
MOST_A_YEAR = 2000
_PARTS = sum(1 / number for number in range(2, MOST_A_YEAR + 1))
_MEASURES = 2  # a gain may be on the mean or on recent posts


@dataclass(frozen=True)
class Attempt:
    """`number` counts the challengers of the last 365 days, this one included.

    `setback` is the most by which the champion's mean may lie below an earlier champion's.
    """

    number: int = 1
    setback: float = 0.0

    def level(self, confidence: float) -> float:
        """The confidence that this challenger must reach."""
        share = 1 if self.number == 1 else 1 / (_MEASURES * _PARTS * self.number)
        return 1 - (1 - confidence) * share

    def widened(self, comparisons: Sequence[Comparison], confidence: float) -> list[Comparison]:
        """By normal quantiles, since a bootstrap has too few draws so far out."""
        if self.number == 1:
            return list(comparisons)
        z = NormalDist().inv_cdf
        by = z((1 - self.level(confidence)) / 2) / z((1 - confidence) / 2)
        return [
            c
            if c.low is None or c.high is None
            else replace(
                c, low=c.gain - by * (c.gain - c.low), high=c.gain + by * (c.high - c.gain)
            )
            for c in comparisons
        ]

    def setback_after(self, mean: Comparison | None) -> float:
        """Each promotion counts at the low end of its interval, so small losses add up."""
        if mean is None:
            return self.setback
        return max(0.0, self.setback - (mean.gain if mean.low is None else mean.low))
