"""An Optuna study that minimises development loss, and carries on where it was stopped.

Several workers may run one study. Each holds a lock for its trial, which the system releases
if the worker dies, so a trial that was cut short is told from one that is running.
"""

import gc
import logging
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from itertools import count
from typing import Any

import optuna
from optuna.samplers import TPESampler
from optuna.trial import FrozenTrial, TrialState

from outlinevec.errors import OutlinevecError
from outlinevec.training.loop import Check, Diverged, Learner, OutOfMemory, train, within_memory
from outlinevec.training.settings import STEPS_SHARE, Range, Schedule, with_values
from outlinevec.training.study_store import Place, StudyStore, open_studies

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LOOKS = 0.5

Value = bool | int | float | str
Hyperparameters = Mapping[str, Any]
NewLearner = Callable[[Hyperparameters, Schedule, int], Learner]
"""Starts a family's training with these values, this schedule and this seed."""
Recorder = Callable[[int, Hyperparameters], AbstractContextManager[Callable[[Check], None]]]
"""Given a trial's number and settings, opens its record and yields where its checks go."""


Space = Mapping[str, Range | Sequence[Value]]


@dataclass(frozen=True)
class Study:
    """`name` must change with anything that makes earlier trials incomparable."""

    name: str
    key: str
    defaults: Hyperparameters
    space: Space
    schedule: Schedule
    trials: int
    seed: int
    seconds: float | None = None  # of processor time, after which no trial starts

    def default(self, name: str) -> Any:
        """A factor that the settings do not name is 1."""
        setting, _, entry = name.partition(".")
        if name == STEPS_SHARE:
            return 1.0
        return float(self.defaults[setting].get(entry, 1)) if entry else self.defaults[name]

    def learner(self, new: NewLearner, chosen: Hyperparameters) -> tuple[Learner, Schedule]:
        schedule = self.schedule.scaled(chosen.get(STEPS_SHARE, 1))
        return new(with_values(self.defaults, chosen), schedule, self.seed), schedule


@dataclass(frozen=True)
class Best:
    parameters: dict[str, Value]
    dev_loss: float


def tune(plan: Study, new_learner: NewLearner, kept_in: Place, record: Recorder) -> Best:
    """Run trials until the study has `plan.trials`. The first one is the defaults."""
    pruner = optuna.pruners.MedianPruner(
        n_startup_trials=2, n_warmup_steps=-(-plan.schedule.checks // 2)
    )
    began = time.thread_time()  # which a busy machine does not stretch
    with open_studies(kept_in) as store:
        study = optuna.create_study(
            study_name=plan.name, storage=store.storage, pruner=pruner, load_if_exists=True
        )
        if done := len(_finished(study)):
            log.info("the study already has %d trials", done)
        while (done := len(_finished(study))) < plan.trials:
            if done and plan.seconds is not None and time.thread_time() - began > plan.seconds:
                remedy = f"tune.{plan.key}.trials: {done} gives the same result on any machine"
                log.warning("the study is out of time after %d trials; %s", done, remedy)
                break
            with _claim(study, plan, store) as trial:
                if trial is None:  # wait for the last trials to end, or their workers
                    time.sleep(_SECONDS_BETWEEN_LOOKS)
                    continue
                if (loss := _objective(trial, plan, new_learner, record)) is None:
                    study.tell(trial, state=TrialState.PRUNED)
                else:
                    study.tell(trial, loss)
            gc.collect()  # the next trial needs this one's memory
        finished = _finished(study)[: plan.trials]

    if not (complete := [trial for trial in finished if trial.state == TrialState.COMPLETE]):
        raise OutlinevecError(
            f"every trial failed, the first with: {finished[0].user_attrs['pruned']}, and mend the "
            f"ranges in configs/search/{plan.key}.yaml"
        )
    best = min(complete, key=lambda trial: trial.values[0])
    return Best(best.params, best.values[0])


def worth(
    plan: Study, new_learner: NewLearner, best: Best, kinds: Iterable[str]
) -> dict[str, float]:
    """How much the best trial's development loss rises when each kind of pair is withheld."""
    trials = {kind: {**best.parameters, f"boosts.{kind}": 0} for kind in kinds}
    return {
        kind: train(*plan.learner(new_learner, chosen)).best.dev_loss - best.dev_loss
        for kind, chosen in trials.items()
    }


def _finished(study: optuna.Study) -> list[FrozenTrial]:
    return study.get_trials(states=[TrialState.COMPLETE, TrialState.PRUNED])


@contextmanager
def _claim(study: optuna.Study, plan: Study, store: StudyStore) -> Iterator[optuna.Trial | None]:
    """Start the first of the plan's trials that has neither ended nor a living worker."""
    ended = {trial.user_attrs["place"] for trial in _finished(study)}
    for place in sorted(set(range(plan.trials)) - ended):
        with store.lock(f"{plan.name}.{place}", wait=False) as had:
            if had and (trial := _start(study, plan, store, place)):
                yield trial
                return
    yield None


def _start(study: optuna.Study, plan: Study, store: StudyStore, place: int) -> optuna.Trial | None:
    with store.lock("claim"):
        earlier = [t for t in study.get_trials() if t.user_attrs.get("place") == place]
        if any(t.state not in (TrialState.RUNNING, TrialState.FAIL) for t in earlier):
            return None
        for cut_short in (t for t in earlier if t.state == TrialState.RUNNING):
            study.tell(cut_short.number, state=TrialState.FAIL)
        if place == 0:
            study.enqueue_trial({name: plan.default(name) for name in plan.space})
        # Seeded by the place, so that a resumed study does not draw its first points again.
        study.sampler = TPESampler(seed=plan.seed + place, n_startup_trials=3)
        trial = study.ask()
        trial.set_user_attr("place", place)
        return trial


def _objective(
    trial: optuna.Trial, plan: Study, new_learner: NewLearner, record: Recorder
) -> float | None:
    """None if the trial is pruned."""
    chosen = {
        name: _suggest(trial, name, options, plan.default(name))
        for name, options in plan.space.items()
    }
    checks = count(1)  # trials of different lengths are compared at the same share of their steps
    label = f"trial {trial.number} ({describe(chosen)})"
    try:
        with record(trial.number, {**plan.defaults, **chosen}) as report, within_memory(plan.key):
            learner, schedule = plan.learner(new_learner, chosen)

            def on_check(check: Check) -> None:
                report(check)
                trial.report(check.dev_loss, next(checks))
                if check.step < schedule.steps and trial.should_prune():
                    raise optuna.TrialPruned(f"behind the median at step {check.step}")

            trained = train(learner, schedule, on_check)
    except (optuna.TrialPruned, Diverged, OutOfMemory) as cause:
        log.info("%s: pruned: %s", label, cause)
        trial.set_user_attr("pruned", str(cause))
        return None
    log.info("%s: development loss %.3f", label, trained.best.dev_loss)
    return trained.best.dev_loss


def _suggest(trial: optuna.Trial, name: str, options: Range | Sequence[Value], default: Any) -> Any:
    if not isinstance(options, Range):
        # The defaults are always tried, also where the space leaves them out.
        return trial.suggest_categorical(name, list(dict.fromkeys([*options, default])))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Fixed parameter .* is out of range")
        if isinstance(default, int):
            return trial.suggest_int(name, int(options.low), int(options.high), log=options.log)
        return trial.suggest_float(name, options.low, options.high, log=options.log)


def describe(parameters: Mapping[str, Value]) -> str:
    return ", ".join(
        f"{name} {value:.3g}" if isinstance(value, float) else f"{name} {value}"
        for name, value in parameters.items()
    )
