"""One family's model, with its loss curve logged to MLflow as it goes."""

import logging
from dataclasses import asdict

from outlinevec.corpus.examples import PreparedCorpus
from outlinevec.models.embedder import Embedder, model_hash
from outlinevec.registry.store import open_store
from outlinevec.registry.tracking import new_run, running
from outlinevec.storage import read_json
from outlinevec.training import loop
from outlinevec.training.curves import write_curve
from outlinevec.training.settings import Hyperparameters, Schedule
from outlinevec.workspace import Workspace
from outlinevec_flows.params import Params

log = logging.getLogger(__name__)


def hyperparameters(workspace: Workspace, params: Params, key: str) -> Hyperparameters:
    tuned = read_json(workspace.tuning(params.train[key].study))
    return Hyperparameters(**{**params.models[key].model_dump(), **tuned})


def run_params(workspace: Workspace, params: Params, key: str) -> dict[str, object]:
    return {
        **asdict(hyperparameters(workspace, params, key)),
        **params.train[key].model_dump(),
        "seed": params.seed,
    }


def train(workspace: Workspace, params: Params, key: str) -> None:
    corpus = PreparedCorpus.open(workspace.prepared)
    settings = hyperparameters(workspace, params, key)
    schedule = Schedule(**params.train[key].model_dump(exclude={"study"}))
    with running(new_run(open_store(workspace), key, {"family": key})) as run:
        run.log(params=run_params(workspace, params, key))

        def on_check(check: loop.Check) -> None:
            run.log_check(check)
            log.info(
                "step %d of %d: training loss %.3f, development loss %.3f",
                *(check.step, schedule.steps, check.train_loss, check.dev_loss),
            )

        trained = loop.train(key, corpus, settings, schedule, params.seed, on_check)
        Embedder(trained.network, corpus.vocabulary).save(workspace.models / key)
        write_curve(workspace.curve(key), trained.curve)
        run.log(
            metrics={"kept_step": trained.best.step},
            tags={"model_hash": model_hash(workspace.models / key)},
        )
