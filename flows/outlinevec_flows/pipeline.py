"""The `train-pipeline` flow: each stage of dvc.yaml as a Prefect task."""

import logging
import sys
import time
from typing import Any

from joblib import cpu_count
from prefect import flow, get_run_logger, task
from prefect.artifacts import create_link_artifact, create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.futures import PrefectFuture, as_completed

from outlinevec.progress import LINE
from outlinevec.sources.listings import is_opml
from outlinevec.storage import read_json
from outlinevec.workspace import Workspace
from outlinevec_flows import intake, services
from outlinevec_flows.configs import check_workspace
from outlinevec_flows.reproduction import StageCrashed, Stages, only_run, stage_graph
from outlinevec_flows.source_params import is_url

log = logging.getLogger(__name__)

NAME = "train-pipeline"
# Two stages with half the cores each do more than one with all: imports and small steps use one.
_AT_ONCE = min(2, cpu_count())


def _crashed(task: Any, task_run: Any, state: Any) -> bool:
    """Bad input fails the same way again; a killed or crashed stage may not."""
    return isinstance(state.result(raise_on_failure=False), StageCrashed)


@task(cache_policy=NO_CACHE, retries=1, retry_delay_seconds=2, retry_condition_fn=_crashed)
def stage(stages: Stages, name: str) -> None:
    recorded = get_run_logger()

    def report(line: str) -> None:
        if not LINE.fullmatch(line):
            recorded.info("%s", line)
        log.info("    %s: %s", name, line)

    stages.reproduce(name, cpu_count() // _AT_ONCE, report)


@flow(name=NAME, persist_result=False)
def train_pipeline(workspace: str) -> str:
    """Poll, annotate, validate, prepare, tune, train, evaluate and promote."""
    place = Workspace.at(workspace)
    params = check_workspace(place)
    with only_run(place):
        if any(is_url(source.path) or is_opml(source.location(place)) for source in params.sources):
            task(name="poll", cache_policy=NO_CACHE)(intake.take_in)(place, params, remote=True)
        run_stages(place, stage_graph(place))
        results = (place.reports / "results.md").read_text(encoding="utf-8")
        link_report(place)
    create_markdown_artifact(results, key="results")
    return results


def run_stages(workspace: Workspace, graph: dict[str, set[str]]) -> None:
    """After a failure nothing more is started, but a stage that is running may finish."""
    waiting, done, start = list(graph), set[str](), time.monotonic()
    running: dict[PrefectFuture[None], str] = {}
    with Stages(workspace) as stages:
        while waiting or running:
            ready = [name for name in waiting if graph[name] <= done]
            for name in ready[: _AT_ONCE - len(running)]:
                waiting.remove(name)
                clock = divmod(round(time.monotonic() - start), 60)
                log.info("[%d/%d %d:%02d] %s", len(graph) - len(waiting), len(graph), *clock, name)
                running[stage.with_options(name=name).submit(stages, name)] = name
            _bar(len(done), len(graph))
            finished = next(as_completed(list(running)))
            done.add(running.pop(finished))
            if finished.state.is_failed():
                for other in running:  # while this run still holds the workspace
                    other.wait()
            finished.result()
    _bar(len(done), len(graph))


def _bar(done: int, total: int) -> None:
    if sys.stderr.isatty():  # a log has the line with which each stage starts
        log.info("stages: %d of %d", done, total)


def link_report(workspace: Workspace) -> None:
    """To the page in MLflow's UI, where there is one, or else to the file."""
    link, place = workspace.report.as_uri(), read_json(workspace.decided)
    if server := services.mlflow_ui(workspace):
        run = f"experiments/{place['experiment']}/runs/{place['run']}"
        link = f"{server}/#/{run}/artifacts/report.html"
    create_link_artifact(link, "The run report", key="report")
