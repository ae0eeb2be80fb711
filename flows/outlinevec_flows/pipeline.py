"""The `train-pipeline` flow: each stage of dvc.yaml as a Prefect task."""

import logging
import time
from typing import Any

from joblib import cpu_count
from prefect import flow, get_run_logger, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.futures import PrefectFuture, as_completed
from prefect.types.entrypoint import EntrypointType

from outlinevec.workspace import Workspace
from outlinevec_flows.configs import check_workspace
from outlinevec_flows.reproduction import StageCrashed, only_run, reproduce, stage_graph

log = logging.getLogger(__name__)

NAME = "train-pipeline"
# Two stages with half the cores each do more than one with all: imports and small steps use one.
_AT_ONCE = min(2, cpu_count())


def _crashed(task: Any, task_run: Any, state: Any) -> bool:
    """Bad input fails the same way again; a killed or crashed stage may not."""
    return isinstance(state.result(raise_on_failure=False), StageCrashed)


@task(cache_policy=NO_CACHE, retries=1, retry_delay_seconds=2, retry_condition_fn=_crashed)
def stage(workspace: Workspace, name: str) -> None:
    recorded = get_run_logger()

    def report(line: str) -> None:
        recorded.info("%s", line)
        log.info("    %s: %s", name, line)

    reproduce(workspace, name, cpu_count() // _AT_ONCE, report)


@flow(name=NAME, persist_result=False)
def train_pipeline(workspace: str) -> str:
    """Ingest, annotate, validate, prepare, tune, train, evaluate and promote."""
    place = Workspace.at(workspace)
    check_workspace(place)
    with only_run(place):
        _run_stages(place, stage_graph(place))
        results = (place.reports / "results.md").read_text(encoding="utf-8")
    create_markdown_artifact(results, key="results")
    return results


def _run_stages(workspace: Workspace, graph: dict[str, set[str]]) -> None:
    """After a failure nothing more is started, but a stage that is running may finish."""
    waiting, done, start = list(graph), set[str](), time.monotonic()
    running: dict[PrefectFuture[None], str] = {}
    while waiting or running:
        for name in [name for name in waiting if graph[name] <= done][: _AT_ONCE - len(running)]:
            waiting.remove(name)
            clock = divmod(round(time.monotonic() - start), 60)
            log.info("[%d/%d %d:%02d] %s", len(graph) - len(waiting), len(graph), *clock, name)
            running[stage.with_options(name=name).submit(workspace, name)] = name
        finished = next(as_completed(list(running)))
        finished.result()
        done.add(running.pop(finished))


def serve(workspace: Workspace) -> None:
    """Offer the flow as the deployment train-pipeline/train-pipeline, one run at a time."""
    train_pipeline.serve(
        name=NAME,
        parameters={"workspace": str(workspace.root)},
        limit=1,
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
