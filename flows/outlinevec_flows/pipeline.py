"""The `train-pipeline` flow: each stage of dvc.yaml as a Prefect task."""

import logging
import time
from typing import Any

from filelock import FileLock, Timeout
from prefect import flow, get_run_logger, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.types.entrypoint import EntrypointType

from outlinevec.errors import OutlinevecError
from outlinevec.workspace import Workspace
from outlinevec_flows.configs import check_workspace
from outlinevec_flows.reproduction import StageCrashed, reproduce, stage_order

log = logging.getLogger(__name__)

NAME = "train-pipeline"


def _crashed(task: Any, task_run: Any, state: Any) -> bool:
    """Bad input fails the same way again; a killed or crashed stage may not."""
    return isinstance(state.result(raise_on_failure=False), StageCrashed)


@task(cache_policy=NO_CACHE, retries=1, retry_delay_seconds=2, retry_condition_fn=_crashed)
def stage(workspace: Workspace, name: str) -> None:
    recorded = get_run_logger()

    def report(line: str) -> None:
        recorded.info("%s", line)
        log.info("    %s", line)

    reproduce(workspace, name, report)


@flow(name=NAME, persist_result=False)
def train_pipeline(workspace: str) -> str:
    """Ingest, annotate, validate, prepare, tune, train, evaluate and promote."""
    place = Workspace.at(workspace)
    check_workspace(place)
    try:
        with FileLock(place.state / "run.lock", blocking=False):
            names, start = stage_order(place), time.monotonic()
            for number, name in enumerate(names, start=1):
                minutes, seconds = divmod(round(time.monotonic() - start), 60)
                log.info("[%d/%d %d:%02d] %s", number, len(names), minutes, seconds, name)
                stage.with_options(name=name)(place, name)
            results = (place.reports / "results.md").read_text(encoding="utf-8")
    except Timeout as error:
        raise OutlinevecError(f"another run is using {place.root}; wait for it to end") from error
    create_markdown_artifact(results, key="results")
    return results


def serve(workspace: Workspace) -> None:
    """Offer the flow as the deployment train-pipeline/train-pipeline, one run at a time."""
    train_pipeline.serve(
        name=NAME,
        parameters={"workspace": str(workspace.root)},
        limit=1,
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
