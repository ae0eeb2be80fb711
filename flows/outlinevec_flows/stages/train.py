"""One family's model, with its loss curve logged to MLflow as it goes."""

import logging
from typing import Any

from outlinevec.corpus.pairs import Pairs
from outlinevec.models.bases import Unavailable
from outlinevec.models.embedder import model_hash
from outlinevec.models.loading import load_folder, read_failure, write_failure
from outlinevec.storage import read_json
from outlinevec.training import loop
from outlinevec.training.curves import write_curve
from outlinevec.training.settings import Schedule
from outlinevec.workspace import Workspace
from outlinevec_flows.learners import learners
from outlinevec_flows.params import Params

log = logging.getLogger(__name__)


def hyperparameters(workspace: Workspace, params: Params, key: str) -> dict[str, Any]:
    tuned = read_json(workspace.tuning(params.train[key].study))
    return {**params.models[key].model_dump(), **tuned}


def run_params(workspace: Workspace, params: Params, key: str) -> dict[str, object]:
    if key not in params.train:
        return params.join["hybrid"].model_dump()
    schedule = params.train[key].model_dump()
    return {**hyperparameters(workspace, params, key), **schedule, "seed": params.seed}


def _fail(workspace: Workspace, key: str, reason: str) -> None:
    """Record why, and let the stage succeed: a failed one would stop the other families."""
    log.warning("%s failed: %s", key, reason)
    write_failure(workspace.models / key, reason)


def train(workspace: Workspace, params: Params, key: str) -> None:
    from outlinevec.registry.store import open_store
    from outlinevec.registry.tracking import new_run, running

    try:
        new_learner = learners(workspace, params, key)
    except Unavailable as error:
        write_curve(workspace.curve(key), [])
        _fail(workspace, key, str(error))
        return
    schedule = Schedule(**params.train[key].model_dump(exclude={"study"}))
    with running(new_run(open_store(workspace), key, {"family": key})) as run:
        run.log(params=run_params(workspace, params, key))

        def on_check(check: loop.Check) -> None:
            run.log_check(check)
            log.info(
                "step %d of %d: training loss %.3f, development loss %.3f",
                *(check.step, schedule.steps, check.train_loss, check.dev_loss),
            )

        learner = new_learner(hyperparameters(workspace, params, key), schedule, params.seed)
        trained = loop.train(learner, schedule, on_check)
        learner.embedder().save(workspace.models / key)
        write_curve(workspace.curve(key), trained.curve)
        run.log(
            metrics={"kept_step": trained.best.step},
            tags={"model_hash": model_hash(workspace.models / key)},
        )


def join(workspace: Workspace, params: Params, key: str) -> None:
    parts = [workspace.models / name for name in ("static", "transformer")]
    if reason := next(filter(None, map(read_failure, parts)), None):
        _fail(workspace, key, reason)
        return
    from outlinevec.training.hybrid import join_models

    static, transformer = map(load_folder, parts)
    share = params.join["hybrid"].static_share
    join_models(static, transformer, share, Pairs.open(workspace.pairs)).save(
        workspace.models / key
    )
