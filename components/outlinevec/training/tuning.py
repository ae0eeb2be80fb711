"""An Optuna study that minimises development loss, and carries on where it was stopped."""

import logging
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import TrialState

from outlinevec.training.loop import Check, Diverged, Learner, train
from outlinevec.training.settings import Schedule

log = logging.getLogger(__name__)

Value = bool | int | float | str
Hyperparameters = Mapping[str, Any]
NewLearner = Callable[[Hyperparameters, Schedule, int], Learner]
"""Starts a family's training with these values, this schedule and this seed."""
Recorder = Callable[[int, Hyperparameters], AbstractContextManager[Callable[[Check], None]]]
"""Given a trial's number and settings, opens its record and yields where its checks go."""


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    log: bool = False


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


@dataclass(frozen=True)
class Best:
    parameters: dict[str, Value]
    dev_loss: float


def tune(plan: Study, new_learner: NewLearner, journal: Path, record: Recorder) -> Best:
    """Run trials until the study has `plan.trials`. The first one is the defaults."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    journal.parent.mkdir(parents=True, exist_ok=True)
    study = optuna.create_study(
        study_name=plan.name,
        storage=JournalStorage(JournalFileBackend(str(journal))),
        pruner=optuna.pruners.MedianPruner(
            n_startup_trials=2, n_warmup_steps=plan.schedule.steps // 2
        ),
        load_if_exists=True,
    )
    for cut_short in study.get_trials(states=[TrialState.RUNNING]):
        study.tell(cut_short.number, state=TrialState.FAIL)

    def finished() -> list[optuna.trial.FrozenTrial]:
        return study.get_trials(states=[TrialState.COMPLETE, TrialState.PRUNED])

    if done := len(finished()):
        log.info("the study already has %d trials", done)
    elif not study.get_trials(states=[TrialState.WAITING]):
        study.enqueue_trial({name: plan.defaults[name] for name in plan.space})
    for number in range(done, plan.trials):
        # Seeded by the trial, so that a resumed study does not draw its first points again.
        study.sampler = optuna.samplers.TPESampler(seed=plan.seed + number, n_startup_trials=3)
        study.optimize(lambda trial: _objective(trial, plan, new_learner, record), n_trials=1)

    complete = [trial for trial in finished()[: plan.trials] if trial.state == TrialState.COMPLETE]
    if not complete:
        raise Diverged(
            f"{plan.key}: the loss became NaN or infinite in every trial; lower "
            f"models.{plan.key}.learning_rate in params.yaml and its range in configs/search/"
        )
    best = min(complete, key=lambda trial: trial.values[0])
    return Best(best.params, best.values[0])


def _objective(
    trial: optuna.Trial, plan: Study, new_learner: NewLearner, record: Recorder
) -> float:
    chosen = {
        name: _suggest(trial, name, options, plan.defaults[name])
        for name, options in plan.space.items()
    }
    settings = {**plan.defaults, **chosen}
    label = f"trial {trial.number} ({describe(chosen)})"
    try:
        with record(trial.number, settings) as report:

            def on_check(check: Check) -> None:
                report(check)
                trial.report(check.dev_loss, check.step)
                if check.step < plan.schedule.steps and trial.should_prune():
                    raise optuna.TrialPruned(f"behind the median at step {check.step}")

            learner = new_learner(settings, plan.schedule, plan.seed)
            trained = train(learner, plan.schedule, on_check)
    except (optuna.TrialPruned, Diverged) as cause:
        log.info("%s: pruned: %s", label, cause)
        raise optuna.TrialPruned from cause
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
