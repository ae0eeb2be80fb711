"""What a gate must remember if it is asked every night: each challenger is a chance for noise.

The first challenger of a year must pass the plain interval on the mean. Every other test shares as
much chance of error again, in ever smaller parts, so that the year stays within 1 - confidence.
Judged questions have their part even where there are none, so adding some makes no test harder.
"""

from dataclasses import dataclass, replace

from outlinevec.evaluation.results import QUESTIONS, Comparison

YEAR = 365 * 24 * 3600 * 1000  # in milliseconds
MOST_A_YEAR = 2000
# Challenger k has a part of 1/k for each of the mean, recent posts and judged questions. The first
# has only the second's part for judged questions.
_PARTS = 1 / 2 + 3 * sum(1 / number for number in range(2, MOST_A_YEAR + 1))
_MANY = 10**9  # degrees of freedom at which Student's distribution is the normal one


@dataclass(frozen=True)
class Attempt:
    """`number` counts the challengers of the last 365 days, this one included.

    `setback` is the most by which the champion's mean may lie below an earlier champion's.
    """

    number: int = 1
    setback: float = 0.0

    def level(self, confidence: float, name: str = "") -> float:
        """The confidence that this challenger must reach on the set of this name."""
        if self.number == 1 and name != QUESTIONS:
            return confidence
        return 1 - (1 - confidence) / (_PARTS * max(2, self.number))

    def widened(self, found: Comparison, confidence: float) -> Comparison:
        """By a distribution's quantiles, since a bootstrap has too few draws so far out."""
        from scipy.special import stdtrit  # which reading the settings does not need

        level, gain = self.level(confidence, found.name), found.gain
        if level == confidence or found.low is None or found.high is None:
            return found
        freedom = (found.questions or _MANY) - 1
        by = float(stdtrit(freedom, (1 - level) / 2) / stdtrit(freedom, (1 - confidence) / 2))
        return replace(
            found, low=gain - by * (gain - found.low), high=gain + by * (found.high - gain)
        )

    def setback_after(self, mean: Comparison | None) -> float:
        """Each promotion counts at the low end of its interval, so small losses add up."""
        if mean is None:
            return self.setback
        return max(0.0, self.setback - (mean.gain if mean.low is None else mean.low))
