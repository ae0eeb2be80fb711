from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from outlinevec.evaluation.comparison import by_questions
from outlinevec.evaluation.results import Comparison
from outlinevec.registry.attempts import Attempt
from outlinevec.registry.rules import Rules
from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import read_gate

RULES = Rules(tolerances={"sick": 0.1})


def gain(name, by, low=None):
    return Comparison(name, 0.7 + by, 0.7, low, None if low is None else 2 * by - low)


SURE = gain("benchmarks", 0.05, 0.01)


@pytest.mark.parametrize(
    ("against_champion", "against_base", "passed", "said"),
    [
        ([SURE], [], True, "benchmarks is +0.050 (95% interval +0.010 to +0.090)"),
        ([gain("benchmarks", 0.05, -0.01)], [], False, "no sure gain"),
        ([gain("benchmarks", 0, 0.0)], [], False, "no sure gain"),
        ([gain("benchmarks", 0.2)], [], False, "too few queries"),
        ([], [], False, "no development queries"),
        ([gain("benchmarks", 0, -0.01), gain("label-free tasks", 0.1, 0.02)], [], False, "no sure"),
        ([SURE, gain("links", -0.04)], [], False, "links it scores 0.040 below the champion"),
        ([SURE, gain("links", float("nan"))], [], False, "below the champion"),
        ([SURE, gain("sick", -0.04)], [], True, "no task lost more"),
        ([SURE], [gain("links", -0.04)], False, "below the base model"),
        ([SURE], [gain("general similarity", -0.06)], True, "no task lost more"),
        ([SURE], [gain("general similarity", -0.08)], False, "below the floor of 0.630"),
    ],
)
def test_verdicts(against_champion, against_base, passed, said):
    verdict = RULES.judge("benchmarks", against_champion, against_base)
    assert verdict.passed == passed
    assert said in verdict.reason


@pytest.mark.parametrize(
    ("attempt", "passed", "said"),
    [
        (Attempt(1), False, "no sure gain"),
        (Attempt(2), True, "recent posts is +0.100 (99.9% interval"),
        (Attempt(2, setback=0.01), False, "below an earlier champion"),
        (Attempt(300), False, "challenger 300 in a year"),
    ],
)
def test_a_gain_on_recent_posts(attempt, passed, said):
    found = [gain("benchmarks", 0, -0.01), gain("recent posts", 0.1, 0.05)]
    verdict = RULES.judge("benchmarks", found, [], attempt=attempt)
    assert (verdict.passed, said in verdict.reason) == (passed, True)


def test_without_benchmarks_the_label_free_tasks_decide():
    verdict = RULES.judge("label-free tasks", [gain("label-free tasks", 0.1, 0.02)], [])
    assert (verdict.passed, verdict.basis) == (True, "label-free tasks")


def judged(count, mean, deviation=0.2):
    return by_questions(
        0.5 + mean + np.resize([deviation, -deviation], count), np.full(count, 0.5), 0.95
    )


MADE_UP_GAIN = [gain("label-free tasks", 0.05, 0.01)]
MADE_UP_LOSS = [gain("label-free tasks", -0.05, -0.07), gain("masked", -0.05, -0.07)]


@pytest.mark.parametrize(
    ("others", "questions", "passed"),
    [
        (MADE_UP_GAIN, judged(2, -0.4), True),
        (MADE_UP_GAIN, judged(4, -0.6), False),
        (MADE_UP_GAIN, judged(20, -0.05), True),
        (MADE_UP_GAIN, judged(20, -0.05, deviation=0.02), False),
        (MADE_UP_GAIN, judged(100, -0.01), True),
        (MADE_UP_GAIN, judged(300, -0.01), False),
        (MADE_UP_LOSS, judged(20, 0.25), False),
        (MADE_UP_LOSS, judged(100, 0.05), False),
        (MADE_UP_LOSS, judged(300, 0.05), True),
        ([*MADE_UP_LOSS, gain("stsb", -0.1)], judged(300, 0.05), False),
    ],
)
def test_judged_questions_count_for_more_as_they_grow(others, questions, passed):
    assert RULES.judge("label-free tasks", [*others, questions], []).passed == passed


def test_judged_questions_also_refuse_what_is_worse_than_the_base():
    verdict = RULES.judge("label-free tasks", MADE_UP_GAIN, [judged(40, -0.1)])
    assert "on 40 judged questions it scores 0.100 below the base model" in verdict.reason


def test_min_gain_applies_to_the_intervals_lower_end():
    assert not Rules(min_gain=0.02).judge("benchmarks", [SURE], []).passed


def test_the_defaults_are_those_of_the_template():
    template = read_gate(Workspace(Path(__file__).parents[2]))
    assert replace(template, tolerances={}) == Rules()


@pytest.mark.parametrize(("high", "passed"), [(None, True), (0.05, True), (-0.01, False)])
def test_a_set_that_is_aside_refuses_only_for_a_sure_loss(high, passed):
    gain = Comparison("label-free tasks", 0.6, 0.5, 0.05, 0.15)
    found = [gain, Comparison("few", 0.9, 1.0, high and -0.2, high)]
    assert not Rules().judge(gain.name, found, []).passed
    assert Rules().judge(gain.name, found, [], aside=["few"]).passed == passed
