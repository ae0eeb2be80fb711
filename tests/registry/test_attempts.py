"""A year of nightly challengers, whose measured gains are their true ones plus noise."""

from dataclasses import replace

import numpy as np
import pytest

from outlinevec.evaluation.results import QUESTIONS, Comparison
from outlinevec.registry.attempts import MOST_A_YEAR, YEAR, Attempt
from outlinevec.registry.decisions import Decision, attempt_of
from outlinevec.registry.rules import Rules

ERRORS = {"benchmarks": 0.003, "recent posts": 0.012}


def promotions(true_gains, rng):
    count, setback = 0, 0.0
    for night, noise in enumerate(rng.normal(size=(365, 2)).tolist(), 1):
        found = [
            Comparison(name, gain := true + z * error, 0, gain - 1.96 * error, gain + 1.96 * error)
            for (name, error), true, z in zip(ERRORS.items(), true_gains, noise, strict=True)
        ]
        verdict = Rules().judge("benchmarks", found, [], attempt=Attempt(night, setback))
        if verdict.passed:
            count, setback = count + 1, verdict.setback
    return count


@pytest.mark.parametrize(("true_gain", "most"), [(0, 9), (-0.002, 3)])
def test_few_years_promote_a_challenger_that_is_no_better(true_gain, most):
    rng = np.random.default_rng(0)
    assert sum(promotions((true_gain, true_gain), rng) > 0 for _ in range(100)) <= most


def test_gains_on_recent_posts_cannot_wear_the_mean_down():
    lost = 0.004 * promotions((-0.004, 0.1), np.random.default_rng(0))
    assert 0 < lost <= Rules().max_setback


def test_a_clear_gain_passes_all_year():
    assert promotions((0.025, 0), np.random.default_rng(0)) >= 360  # noise on recent posts


def test_a_years_chances_of_error_add_up_to_what_confidence_allows():
    tails = [(1 - Attempt(n).level(0.95)) / 2 for n in range(1, MOST_A_YEAR + 1)]
    judged = [(1 - Attempt(n).level(0.95, QUESTIONS)) / 2 for n in range(1, MOST_A_YEAR + 1)]
    assert tails[0] + 2 * sum(tails[1:]) + sum(judged) == pytest.approx(0.05)


def test_attempts_are_counted_for_a_year_and_asking_again_is_none(monkeypatch):
    def offer(number, time=0):
        scores = (Comparison("benchmarks", number, 0),)
        return Decision("m", "kept", "", "", f"m/{number}", 1, 1, scores, time=time)

    monkeypatch.setattr("time.time_ns", lambda: (YEAR + 10) * 10**6)
    promoted = Decision("m", "promoted", "", "", "m/1", 1, None, setback=0.01)
    history = [promoted, offer(2, 5), offer(3, 20), offer(4, 30)]
    assert attempt_of(history, offer(5)) == Attempt(3, 0.01)
    assert attempt_of(history, offer(3)).number == 1
    rescored = replace(offer(4), former=3, against_champion=(Comparison("benchmarks", 9, 1),))
    assert attempt_of(history, rescored).number == 2
    base = replace(offer(1, 40), challenger="outlinevec-base/1")
    assert [attempt_of([*history, base], one).number for one in (base, offer(5))] == [2, 3]
