"""One family's Optuna study, as an MLflow run with a nested run per trial."""

import heapq
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace

from filelock import FileLock
from optuna import Study, TrialPruned

from outlinevec.corpus.pair_kinds import KINDS
from outlinevec.corpus.pairs import Pairs
from outlinevec.corpus.splits import position
from outlinevec.models.families import Inputs, learners
from outlinevec.models.static.settings import StaticSettings
from outlinevec.registry.store import TUNING_EXPERIMENT, open_store
from outlinevec.registry.tracking import find_run, new_run, running
from outlinevec.storage import read_json
from outlinevec.training import tuning
from outlinevec.training.loop import Check
from outlinevec.training.study_store import read_study
from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import read_space
from outlinevec_flows.config.params import Params
from outlinevec_flows.config.team import studies_place
from outlinevec_flows.versioning.fingerprints import digest, training_inputs

log = logging.getLogger(__name__)

_SAMPLE = 200


def run_study(workspace: Workspace, params: Params, key: str) -> dict[str, object]:
    """The best values, and under `study` what the report and later retrainings need to know."""
    new_learner = learners(Inputs(workspace, key, params.models[key]))
    pairs, plan = Pairs.open(workspace.pairs), _plan(workspace, params, key)
    kinds = _boosted(pairs, params.models[key])
    absent = {f"boosts.{kind}" for kind in KINDS if kind not in kinds}
    plan = replace(plan, space={n: options for n, options in plan.space.items() if n not in absent})
    store = open_store(workspace)
    with FileLock(workspace.state / "mlflow.lock"):  # the workers share one parent
        parent = find_run(store, "study", plan.name, TUNING_EXPERIMENT) or new_run(
            store, f"tune {plan.name}", {"study": plan.name, "family": key}, TUNING_EXPERIMENT
        )

    @contextmanager
    def record(number: int, settings: tuning.Hyperparameters) -> Iterator[Callable[[Check], None]]:
        tags = {"mlflow.parentRunId": parent.id, "family": key}
        trial = new_run(store, f"{plan.name} trial {number}", tags, TUNING_EXPERIMENT)
        with running(trial, stopped_by=(TrialPruned,)):
            trial.log(params=settings)
            yield trial.log_check

    with running(parent):
        best = tuning.tune(plan, new_learner, studies_place(workspace), record)
        summary = tuning.describe(best.parameters)
        worth = tuning.worth(plan, new_learner, best, kinds)
        metrics = {f"worth_{kind}": rise for kind, rise in worth.items()}
        parent.log(metrics={"best_dev_loss": best.dev_loss, **metrics}, tags={"best": summary})
    log.info("best: %s", summary)
    return {**best.parameters, "study": {"worth": worth, "corpus": _sample(pairs)}}


def _boosted(pairs: Pairs, settings: object) -> list[str]:
    """The kinds that it trains on. Only `static` is quick enough to go without each in turn."""
    if not isinstance(settings, StaticSettings):
        return []
    return list(pairs.shares(pairs.weights(settings.kinds)))


def _sample(pairs: Pairs) -> list[float]:
    """The least hashes of the texts, from which two corpora's overlap can be estimated."""
    return heapq.nsmallest(_SAMPLE, map(position, pairs.texts))


def is_due(workspace: Workspace, params: Params, key: str, share: float) -> bool:
    """Whether the study is missing, or `share` of the texts have come or gone since it was run."""
    if not (path := workspace.tuning(key)).exists():
        return True
    if not params.tune[key].trials:
        return False
    then = set(read_json(path).get("study", {}).get("corpus", ()))
    now = set(_sample(Pairs.open(workspace.pairs)))
    either = set(heapq.nsmallest(_SAMPLE, then | now))
    return len(either & (then ^ now)) >= share * len(either)


def load_study(workspace: Workspace, params: Params, key: str) -> Study | None:
    """A copy of the study for the present data and settings, if it has been started."""
    if key not in params.tune or not params.tune[key].trials:
        return None
    return read_study(studies_place(workspace), _plan(workspace, params, key).name)


def _plan(workspace: Workspace, params: Params, key: str) -> tuning.Study:
    defaults = asdict(params.models[key])
    schedule = params.tune[key].schedule
    space = read_space(workspace, key, params.models[key])
    inputs = digest(
        training_inputs(workspace, key),
        defaults,
        schedule,
        space,
        params.seed,
    )
    limits = params.tune[key].trials, params.seed, params.tune[key].seconds
    return tuning.Study(f"{key}-{inputs}", key, defaults, space, schedule, *limits)
