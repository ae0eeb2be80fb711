"""Years of nightly challengers of known skill, before the gate's real bootstrap and rules.

Usage: python benchmarks/gate_year.py [YEARS]

A query's rank follows from its difficulty, the model's skill and noise. Queries are new each night.
"""

import sys

import numpy as np

from outlinevec.evaluation.comparison import DevelopmentScores, DevelopmentSets, by_questions
from outlinevec.evaluation.pairs import Floats
from outlinevec.evaluation.results import LABEL_FREE, RECENT, Comparison
from outlinevec.evaluation.retrieval import Query, Retrieval
from outlinevec.registry.attempts import Attempt
from outlinevec.registry.rules import Rules

SIZES = {"masked": 1000, RECENT: 150}
STEPS = {"no better": 0, "slightly worse": -0.02}  # the challenger's skill less the champion's
QUESTIONS = (0, 30, 100, 300)  # that the gate has
NIGHTS, NOISE = 365, 0.4


def task(size: int) -> Retrieval:
    return Retrieval([], {"dev": [Query(str(n), frozenset(), str(n // 5)) for n in range(size)]})


SETS = DevelopmentSets({}, {"masked": task(SIZES["masked"])}, task(SIZES[RECENT]), {})


def reciprocal_ranks(difficulty: Floats, skill: float, rng: np.random.Generator) -> Floats:
    return 1 / np.ceil(np.exp(difficulty - skill + rng.normal(0, NOISE, len(difficulty))))


def true_score(skill: float) -> float:
    rng = np.random.default_rng(0)
    return float(reciprocal_ranks(rng.normal(1, 1.5, 100_000), skill, rng).mean())


def drawn(size: int, step: float, rng: np.random.Generator) -> tuple[Floats, Floats]:
    difficulty = rng.normal(1, 1.5, size)
    return reciprocal_ranks(difficulty, step, rng), reciprocal_ranks(difficulty, 0, rng)


def label_free(step: float, night: int, rng: np.random.Generator) -> tuple[Comparison, ...]:
    """Empty if it is far from passing, which saves the bootstrap."""
    new, old, promising = {}, {}, False
    for name, size in SIZES.items():
        new[name], old[name] = drawn(size, step, rng)
        gains = new[name] - old[name]
        promising |= gains.mean() * size**0.5 > gains.std() * (1.4 if night == 1 else 2.6)
    marks = DevelopmentScores(new, {}), DevelopmentScores(old, {})
    return SETS.compare(*marks, Rules.confidence) if promising else ()


def year(step: float, rng: np.random.Generator) -> list[bool]:
    """For each number of questions, whether the gate promoted any challenger."""
    promoted = dict.fromkeys(QUESTIONS, False)
    for night in range(1, NIGHTS + 1):
        found, (new, old) = label_free(step, night, rng), drawn(max(QUESTIONS), step, rng)
        for count in QUESTIONS:
            judged = [by_questions(new[:count], old[:count], Rules.confidence)] if count else []
            if found or any((one.low or 0) > 0 for one in judged):
                verdict = Rules().judge(LABEL_FREE, [*found, *judged], [], attempt=Attempt(night))
                promoted[count] |= verdict.passed
    return list(promoted.values())


def main(years: int = 100) -> None:
    print(f"Years of {years} with a promotion, by the number of judged questions")
    print("| each challenger is | by |", *(f"{count} |" for count in QUESTIONS))
    for label, step in STEPS.items():
        rng = np.random.default_rng(0)
        wrong = np.sum([year(step, rng) for _ in range(years)], axis=0)
        print(f"| {label} | {true_score(step) - true_score(0):+.3f} |", *(f"{n} |" for n in wrong))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
