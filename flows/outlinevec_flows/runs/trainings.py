"""One family's model, with its loss curve logged to MLflow as it goes."""

import logging
from dataclasses import asdict
from typing import Any

from outlinevec.errors import OutlinevecError
from outlinevec.models.bases import Unavailable
from outlinevec.models.embedder import model_hash
from outlinevec.models.families import Inputs, family_module, learners
from outlinevec.models.loading import load_folder, write_failure
from outlinevec.storage import read_json, remove_drafts
from outlinevec.training import loop, processes
from outlinevec.training.checkpoints import Checkpoint
from outlinevec.training.curves import write_curve
from outlinevec.training.parents import Parent, UnfitParent
from outlinevec.training.settings import STEPS_SHARE, Schedule, with_values
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.runs.parents import MODEL, Start, place_parent, read_start
from outlinevec_flows.runtime.launching import torchrun
from outlinevec_flows.versioning.fingerprints import digest, training_inputs
from outlinevec_flows.versioning.imports import reach

log = logging.getLogger(__name__)


def _tuned(workspace: Workspace, params: Params, key: str) -> tuple[dict[str, Any], Schedule]:
    """The settings and the schedule, after tuning and for a warm start."""
    given, start = params.train[key], read_start(workspace, key)
    best = read_json(workspace.tuning(given.study))
    values = with_values(asdict(params.models[key]), best)
    if "learning_rate" in values:
        values["learning_rate"] *= start.learning_rate_share
    return values, given.schedule.scaled(start.steps_share * best.get(STEPS_SHARE, 1))


def run_params(workspace: Workspace, params: Params, key: str) -> dict[str, object]:
    if key not in params.train:
        return asdict(params.join[key])
    given, start = params.train[key], read_start(workspace, key)
    values, schedule = _tuned(workspace, params, key)
    return {
        **values,
        **asdict(schedule),
        **({"parent": start.origin, "new_share": start.new_share} if start.origin else {}),
        "study": given.study,
        "seed": params.seed,
    }


def run_training(workspace: Workspace, params: Params, key: str) -> None:
    if params.train[key].processes > 1 and not processes.under_torchrun():
        torchrun(workspace, params.train[key].processes, "train", key)
        return
    with processes.joined(), loop.within_memory(key):
        try:
            learner, schedule = _learner(workspace, params, key)
        except Unavailable as error:
            if processes.rank() == 0:
                write_curve(workspace.curve(key), [])
                write_failure(workspace.models / key, str(error))
            return
        # The installed code counts too, for a stage that is started without `ingest` before it.
        code = digest(reach([__name__, family_module(key)]).files)
        terms = (code, run_params(workspace, params, key), processes.size())
        checkpoint = Checkpoint(
            workspace.state / "checkpoints" / f"{key}.safetensors",
            digest([*training_inputs(workspace, key), workspace.parent(key)], key, *terms),
            params.train[key].checkpoint_seconds,
        )
        if processes.rank() == 0:
            _train_and_record(workspace, params, learner, schedule, checkpoint)
        else:
            logging.disable(logging.INFO)
            loop.train(learner, schedule, checkpoint=checkpoint)


def _learner(workspace: Workspace, params: Params, key: str) -> tuple[loop.Learner, Schedule]:
    """A champion that no longer fits params.yaml is passed over; a `start_from` must fit."""
    start, parent = read_start(workspace, key), None
    if start.origin:
        model = load_folder(workspace.parent(key) / MODEL)
        parent = Parent(model, frozenset(start.new_documents), start.new_share)
    values, schedule = _tuned(workspace, params, key)
    try:
        new_learner = learners(Inputs(workspace, key, params.models[key], parent))
        learner = new_learner(values, schedule, params.seed)
    except UnfitParent as error:
        cause = f"{key} cannot go on from {start.origin}: {error}"
        if start.origin == params.train[key].start_from or processes.size() > 1:
            raise OutlinevecError(f"{cause}; make them agree, or `outlinevec run` anew") from error
        log.warning("%s; it starts anew", cause)
        place_parent(workspace, key, Start(), None)
        return _learner(workspace, params, key)
    if start.origin:
        log.info("going on from %s", start.origin)
    return learner, schedule


def _train_and_record(
    workspace: Workspace,
    params: Params,
    learner: loop.Learner,
    schedule: Schedule,
    checkpoint: Checkpoint,
) -> None:
    from outlinevec.registry.store import open_store
    from outlinevec.registry.tracking import find_run, new_run, running

    key, store = learner.key, open_store(workspace)
    folder = workspace.models / key
    remove_drafts(checkpoint.path)
    remove_drafts(folder)
    tags = {"family": key, "training": checkpoint.identity}
    name = f"{key} training {checkpoint.identity[:8]}"  # until it is registered
    with running(
        find_run(store, "training", checkpoint.identity) or new_run(store, name, tags)
    ) as run:
        run.log(params=run_params(workspace, params, key))

        def on_check(check: loop.Check) -> None:
            run.log_check(check)
            log.info(
                "step %d of %d: training loss %.3f, development loss %.3f",
                *(check.step, schedule.steps, check.train_loss, check.dev_loss),
            )

        trained = loop.train(learner, schedule, on_check, checkpoint)
        learner.embedder().save(folder)
        write_curve(workspace.curve(key), trained.curve)
        run.log_kept(trained.curve)
        run.log(metrics={"kept_step": trained.best.step}, tags={"model_hash": model_hash(folder)})
    checkpoint.path.unlink(missing_ok=True)
