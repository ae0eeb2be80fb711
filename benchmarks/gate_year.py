"""Years of nightly challengers of known skill, before the gate's real bootstrap and rules.

Usage: python benchmarks/gate_year.py [YEARS]

A query's rank follows from its difficulty, the model's skill and noise. Queries are new each night.
"""

import sys

import numpy as np

from outlinevec.evaluation.comparison import DevelopmentScores, DevelopmentSets
from outlinevec.evaluation.pairs import Floats
from outlinevec.evaluation.results import LABEL_FREE, RECENT
from outlinevec.evaluation.retrieval import Query, Retrieval
from outlinevec.registry.attempts import Attempt
from outlinevec.registry.rules import Rules

SIZES = {"masked": 1000, RECENT: 150}
STEPS = {  # the challenger's skill less the champion's, on each set
    "no better": (0, 0),
    "slightly worse": (-0.02, -0.02),
}
NIGHTS, NOISE = 365, 0.4


def task(size: int) -> Retrieval:
    return Retrieval([], {"dev": [Query(str(n), frozenset(), str(n // 5)) for n in range(size)]})


SETS = DevelopmentSets({}, {"masked": task(SIZES["masked"])}, task(SIZES[RECENT]), {})


def reciprocal_ranks(difficulty: Floats, skill: float, rng: np.random.Generator) -> Floats:
    return 1 / np.ceil(np.exp(difficulty - skill + rng.normal(0, NOISE, len(difficulty))))


def true_score(skill: float) -> float:
    rng = np.random.default_rng(0)
    return float(reciprocal_ranks(rng.normal(1, 1.5, 100_000), skill, rng).mean())


def passes(step: tuple[float, float], attempt: Attempt, rng: np.random.Generator) -> float | None:
    """The setback, if the challenger is promoted."""
    new, old, promising = {}, {}, False
    for (name, size), gain in zip(SIZES.items(), step, strict=True):
        difficulty = rng.normal(1, 1.5, size)
        new[name], old[name] = (reciprocal_ranks(difficulty, skill, rng) for skill in (gain, 0))
        gains = new[name] - old[name]
        promising |= gains.mean() * size**0.5 > gains.std() * (1.4 if attempt.number < 3 else 2.4)
    if not promising:  # far from passing, so the bootstrap is saved
        return None
    found = SETS.compare(DevelopmentScores(new, {}), DevelopmentScores(old, {}), Rules.confidence)
    verdict = Rules().judge(LABEL_FREE, found, [], attempt=attempt)
    return verdict.setback if verdict.passed else None


def year(step: tuple[float, float], nights: int, rng: np.random.Generator, *, memory: bool) -> int:
    """The number of promotions. Without `memory`, every challenger is judged as the first."""
    promotions, setback = 0, 0.0
    for night in range(1, nights + 1):
        if (after := passes(step, Attempt(night if memory else 1, setback), rng)) is not None:
            promotions, setback = promotions + 1, after
            if not memory:
                break
    return promotions


def main(years: int = 100) -> None:
    print("| each challenger is | by | years with a promotion | most in a year | with no memory |")
    for label, step in STEPS.items():
        rng = np.random.default_rng(0)
        kept = [year(step, NIGHTS, rng, memory=True) for _ in range(years)]
        plain = [year(step, NIGHTS, rng, memory=False) for _ in range(years)]
        by = ", ".join(f"{true_score(gain) - true_score(0):+.3f}" for gain in step)
        shares = np.count_nonzero(kept), np.count_nonzero(plain)
        print(f"| {label} | {by} | {shares[0]} of {years} | {max(kept)} | {shares[1]} of {years} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
