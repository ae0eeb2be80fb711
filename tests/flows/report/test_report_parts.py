import numpy as np
import optuna
import pytest

from outlinevec.evaluation.results import Comparison
from outlinevec.evaluation.retrieval import Query, Retrieval
from outlinevec.registry.decisions import UNCHANGED, Decision
from outlinevec_flows.report.advice import next_step
from outlinevec_flows.report.charts import Axis
from outlinevec_flows.report.corpus import without_secrets
from outlinevec_flows.report.queries import Move, moves
from outlinevec_flows.report.training import tuning
from outlinevec_flows.report.verdict import answer, fate


@pytest.mark.parametrize(
    ("score", "bounds", "word", "said"),
    [
        (0.6, (0.05, 0.15), "Yes", "0.100 higher. The 95% interval is +0.050 to +0.150"),
        (0.6, (0.0, 0.2), "Too close to call", "could be chance"),
        (0.4, (-0.15, -0.05), "No", "0.100 lower"),
        (0.9, (None, None), "Not known", "too few queries"),
    ],
)
def test_the_word_follows_the_interval_of_what_decided(score, bounds, word, said):
    other = Comparison("tram", 0.9, 0.1, 0.7, 0.9)
    found = answer(
        [other, Comparison("benchmarks", score, 0.5, *bounds)], "benchmarks", ("a", "b"), "95%"
    )
    assert found.word == word
    assert said in found.sentence


@pytest.mark.parametrize(
    ("name", "outcome", "reason", "said"),
    [
        ("outlinevec", "promoted", "why", "x/2 became the overall champion: why."),
        ("outlinevec-static", "kept", "why", "x/2 did not become its family's champion: why."),
        ("outlinevec", "kept", UNCHANGED, "x/2 stays the overall champion."),
        ("outlinevec", "awaiting approval", "{}", "x/2 needs your approval to become"),
        ("outlinevec", "rolled back", "why", "x/2 is the overall champion again: why."),
    ],
)
def test_each_decision_is_a_sentence(name, outcome, reason, said):
    assert fate(Decision(name, outcome, reason, "benchmarks", "x/2", 1, 1)).startswith(said)


def test_only_peoples_queries_give_a_green_yes():
    made_up = Comparison("label-free tasks", 0.6, 0.5, 0.05, 0.15)
    found = answer([made_up], made_up.name, ("a", "b"), "95%")
    assert (found.word, found.tone) == ("Probably", "unsure")
    assert "Real queries are unmeasured" in found.sentence
    for low, word in ((0.01, "Yes"), (-0.01, "Too close to call")):
        people = Comparison("judged questions", 0.54, 0.5, low, 0.08, questions=40)
        found = answer([made_up, people], made_up.name, ("a", "b"), "95%")
        assert found.word == word
        assert found.sentence.startswith("On the 40 judged questions, a scores 0.540")


def test_a_win_names_the_sets_that_it_lost():
    sets = [
        Comparison("benchmarks", 0.6, 0.5, 0.05, 0.15),
        Comparison("links", 0.1, 0.5, -0.5, -0.3),
    ]
    found = answer(sets, "benchmarks", ("a", "b"), "95%")
    assert found.word == "Yes, but not everywhere"
    assert found.sentence.endswith("It is worse on links.")


@pytest.mark.parametrize(
    "given",
    [
        "https://ann:s3cret@feeds.example/a.xml",
        "https://s3cret@feeds.example/a.xml?key=s3cret",
        "https://ann:s3/c@ret@feeds.example/a.xml#s3cret",
    ],
)
def test_an_address_loses_its_credentials(given):
    assert without_secrets(f"from {given} today?") == "from https://feeds.example/a.xml today?"


@pytest.mark.parametrize("values", [[0], [5.5, 5.5], [-0.3, 0.02], [4.8121, 4.8124], [3, 1e30]])
def test_an_axis_holds_its_values(values):
    axis = Axis.over(values)
    assert all(0 <= axis.place(value) <= 100 for value in values)


def test_moves_give_the_ranks_the_answer_and_the_mistake():
    queries = [Query(text, frozenset({n})) for n, text in enumerate(("up", "down", "same"))]
    answers = dict(zip("abc", np.eye(3), strict=True))
    before = answers | {"up": [1, 2, 3], "down": [0, 1, 0], "same": [0, 0, 1]}
    after = answers | {"up": [1, 0, 0], "down": [3, 2, 1], "same": [0, 0, 1]}
    found = moves(
        "task",
        Retrieval("abc", {"dev": queries}),
        lambda texts: np.array([before[text] for text in texts]),
        lambda texts: np.array([after[text] for text in texts]),
    )
    assert (found.queries, found.rose, found.fell) == (3, 1, 1)
    assert found.better == [Move("up", 3, 1, "a", "c")]
    assert found.worse == [Move("down", 1, 2, "b", "a")]


@pytest.mark.parametrize(
    ("name", "bounds", "promoted", "said"),
    [
        ("label-free tasks", (0.01, 0.03), True, "real queries may gain much less"),
        ("label-free tasks", (-0.015, 0.055), False, "about 400 would prove such a gain"),
        ("benchmarks", (-0.015, 0.055), False, "4 times as many"),
        ("benchmarks", (0.0, 0.04), False, "2 times as many"),
        ("benchmarks", (0.01, 0.03), False, "loses too much on another task"),
        ("label-free tasks", (-0.2, 0.24), False, "Keep the off-the-shelf model"),
        ("label-free tasks", (None, None), False, "too little text"),
    ],
)
def test_the_next_step_suits_the_verdict(name, bounds, promoted, said):
    assert said in next_step(Comparison(name, 0.52, 0.5, *bounds), 100, promoted=promoted)


def test_a_study_gives_its_history_and_what_mattered():
    def objective(trial):
        rate, _ = trial.suggest_float("rate", 0, 1), trial.suggest_float("idle", 0, 1)
        if trial.number == 1:
            trial.report(9.0, 1)
            raise optuna.TrialPruned
        return rate

    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    study.optimize(objective, n_trials=2)
    assert "needs 3 finished trials" in tuning("ours", study).importances
    study.optimize(objective, n_trials=38)
    found = tuning("ours", study)
    series = {one.style: one.points for one in found.plot.series}
    assert (found.trials, found.pruned, series["pruned"]) == (40, 1, [(1, 9.0)])
    assert series["train"][-1] == (39, study.best_value)
    assert found.importances[0].label == "rate"
