from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from threading import Barrier

import pytest
import torch
from tests.servers import PASSWORD, postgres

from outlinevec import OutlinevecError
from outlinevec.models.recurrent.learner import RecurrentLearner
from outlinevec.models.recurrent.settings import RecurrentSettings
from outlinevec.models.static.learner import StaticData, StaticLearner
from outlinevec.models.static.settings import StaticSettings
from outlinevec.postgres import Database, StoreAway
from outlinevec.training.settings import Schedule
from outlinevec.training.study_store import read_study
from outlinevec.training.tuning import Range, Study, tune, worth

DEFAULTS = asdict(RecurrentSettings(8, "adam", 1e-5, batch_size=8))
SPACE = {"learning_rate": Range(0.01, 0.03, log=True), "freeze_words": [True]}
PLAN = Study("study", "ours", DEFAULTS, SPACE, Schedule(8, 4, 50), trials=3, seed=0)


@pytest.fixture
def learners(prepared):
    return lambda values, *rest: RecurrentLearner(
        "ours", prepared, RecurrentSettings(**values), *rest
    )


@pytest.fixture(params=["journal", pytest.param("postgres", marks=pytest.mark.slow)])
def place(request, tmp_path):
    if request.param == "journal":
        return tmp_path / "journal"
    return Database.parse("SETTING", request.getfixturevalue("postgres_url"))


class Trials(list):
    """Records each trial's settings and checks."""

    @contextmanager
    def __call__(self, number, settings):
        self.append((settings, checks := []))
        yield checks.append


def test_the_defaults_are_tried_first_and_the_best_trial_wins(learners, tmp_path):
    trials = Trials()
    best = tune(PLAN, learners, tmp_path / "journal", trials)
    assert trials[0][0] == DEFAULTS
    assert 0.01 <= best.parameters["learning_rate"] <= 0.03
    assert best.dev_loss == min(check.dev_loss for _, checks in trials for check in checks)


def test_a_stopped_study_carries_on(learners, place, tmp_path):
    assert read_study(place, PLAN.name) is None
    before, after = Trials(), Trials()

    def interrupted(number, settings):
        if number == 2:
            raise KeyboardInterrupt
        return before(number, settings)

    with pytest.raises(KeyboardInterrupt):
        tune(PLAN, learners, place, interrupted)
    resumed = tune(PLAN, learners, place, after)
    assert (len(before), len(after)) == (2, 1)
    assert resumed == tune(PLAN, learners, tmp_path / "unbroken", Trials())
    assert read_study(place, PLAN.name).best_value == resumed.dev_loss
    assert read_study(place, "another study") is None


@pytest.mark.slow
def test_a_database_that_goes_away_in_a_trial_is_named(learners):
    with ExitStack() as server:
        database = Database.parse("SETTING", server.enter_context(postgres()))

        def stopping(*arguments):
            server.close()
            return learners(*arguments)

        with pytest.raises(StoreAway, match="check SETTING") as raised:
            tune(PLAN, stopping, database, Trials())
    assert PASSWORD not in str(raised.value)


def test_a_trial_behind_the_median_is_pruned(learners, tmp_path):
    tune(replace(PLAN, trials=2), learners, tmp_path / "journal", Trials())
    trials = Trials()
    hopeless = replace(PLAN, space={"learning_rate": Range(1e-8, 1e-7, log=True)})
    tune(hopeless, learners, tmp_path / "journal", trials)
    assert [check.step for check in trials[0][1]] == [2, 4]


def test_a_diverging_trial_does_not_end_the_study(learners, tmp_path):
    wild = replace(PLAN, defaults=DEFAULTS | {"learning_rate": 1e35}, trials=1)
    with pytest.raises(OutlinevecError, match=r"every trial.*NaN"):
        tune(wild, learners, tmp_path / "journal", Trials())
    best = tune(replace(wild, trials=2), learners, tmp_path / "journal", Trials())
    assert best.parameters["learning_rate"] < 1


def test_running_out_of_memory_prunes_a_trial(learners, tmp_path):
    def greedy(values, *rest):
        if values == DEFAULTS:
            torch.empty(1 << 50)
        return learners(values, *rest)

    with pytest.raises(OutlinevecError, match=r"every trial.*out of memory"):
        tune(replace(PLAN, trials=1), greedy, tmp_path / "journal", Trials())
    assert tune(PLAN, greedy, tmp_path / "journal", Trials()).parameters["learning_rate"] >= 0.01


def test_another_error_is_not_taken_for_lack_of_memory(tmp_path):
    with pytest.raises(RuntimeError, match="cannot be multiplied"):
        tune(PLAN, lambda *_: torch.ones(2, 3) @ torch.ones(2, 3), tmp_path / "journal", Trials())


def test_workers_share_a_study_and_leave_each_others_trials_alone(learners, place):
    both_running, trials = Barrier(2, timeout=60), Trials()

    def meeting(number, settings):
        if number < 2:
            both_running.wait()
        return trials(number, settings)

    with ThreadPoolExecutor(2) as pool:
        workers = [pool.submit(tune, PLAN, learners, place, meeting) for _ in "ab"]
    assert workers[0].result() == workers[1].result()
    assert len({settings["learning_rate"] for settings, _ in trials}) == len(trials) == PLAN.trials


def test_a_study_that_is_out_of_time_is_the_beginning_of_a_longer_one(learners, tmp_path, caplog):
    trials = Trials()
    best = tune(replace(PLAN, seconds=1e-9), learners, tmp_path / "journal", trials)
    assert len(trials) == 1 and "tune.ours.trials: 1 gives the same result" in caplog.text
    assert best == tune(replace(PLAN, trials=1), learners, tmp_path / "other", Trials())


def test_statics_steps_and_kinds_are_searched_and_each_kind_is_withheld(pairs, tmp_path):
    data, started = StaticData(pairs), []

    def learners(values, schedule, seed):
        started.append((values["boosts"], schedule.steps))
        return StaticLearner(data, StaticSettings(**values), schedule, seed)

    defaults = asdict(StaticSettings(None, 40, 128, 10, 0, base="tiny"))
    space = {"steps_share": Range(2, 2), "boosts.heading": Range(3, 3)}
    plan = Study("study", "static", defaults, space, Schedule(8, 1, 200), 2, 0)
    best = tune(plan, learners, tmp_path / "journal", Trials())
    assert started == [({"heading": 1}, 8), ({"heading": 3}, 16)]
    rises = worth(plan, learners, best, ["link", "window"])
    assert rises["link"] > rises["window"] == 0
