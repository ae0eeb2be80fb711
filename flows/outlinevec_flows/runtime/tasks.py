"""Runs DVC's stages as Prefect tasks, in the order of their graph."""

import logging
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any, ParamSpec, TypeVar

from joblib import cpu_count
from prefect import get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.futures import PrefectFuture, as_completed

from outlinevec.progress import Progress, report
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import read_params
from outlinevec_flows.runtime.dvc_runner import StageCrashed, StageRunner
from outlinevec_flows.runtime.failures import Withheld, revealed, unquoted, withheld
from outlinevec_flows.runtime.gpus import GpuPool, processes_by_stage, visible_gpus
from outlinevec_flows.runtime.preloading import preloaded

log = logging.getLogger(__name__)

# Two stages with half the cores each do more than one with all: imports and small steps use one.
_AT_ONCE = min(2, cpu_count())

P = ParamSpec("P")
R = TypeVar("R")


def step(function: Callable[P, R], name: str | None = None) -> Callable[P, R]:
    """Makes a task of a function that is not a stage."""
    made = task(cache_policy=NO_CACHE, name=name or function.__name__)(withheld()(function))
    return revealed(made.name)(lambda *given, **named: made(*given, **named))


def _crashed(task: Any, task_run: Any, state: Any) -> bool:
    """Bad input fails the same way again; a killed or crashed stage may not."""
    failure = state.result(raise_on_failure=False)
    return isinstance(failure, Withheld) and isinstance(failure.error, StageCrashed)


@task(cache_policy=NO_CACHE, retries=1, retry_delay_seconds=2, retry_condition_fn=_crashed)
@withheld()
def stage(runner: StageRunner, name: str, threads: int, variables: Mapping[str, str]) -> None:
    recorded = get_run_logger()

    def pass_on(said: Progress | str) -> None:
        if isinstance(said, Progress):
            report(replace(said, what=f"    {name}: {said.what}"))
        else:
            recorded.info("%s", unquoted(said))
            log.info("    %s: %s", name, said)

    runner.run(name, threads, pass_on, variables)


def run_stages(
    workspace: Workspace, graph: dict[str, set[str]], variables: Mapping[str, str] | None = None
) -> None:
    """After a failure nothing more is started, but a stage that is running may finish."""
    waiting, done, start = list(graph), set[str](), time.monotonic()
    running: dict[PrefectFuture[None], str] = {}
    gpus = visible_gpus()
    pool = GpuPool(gpus, processes_by_stage(read_params(workspace)) if gpus else {})
    with (
        preloaded() as environment,
        StageRunner(workspace, {**environment, **(variables or {})}) as runner,
    ):
        while waiting or running:
            ready = (name for name in waiting if graph[name] <= done)
            placed = ((name, own) for name in ready if (own := pool.take(name)) is not None)
            starting = dict(islice(placed, _AT_ONCE - len(running)))
            alone = len(starting) == 1 and not running
            threads = cpu_count() // (1 if alone else _AT_ONCE)
            for name, own in starting.items():
                waiting.remove(name)
                clock = divmod(round(time.monotonic() - start), 60)
                log.info("[%d/%d %d:%02d] %s", len(graph) - len(waiting), len(graph), *clock, name)
                running[stage.with_options(name=name).submit(runner, name, threads, own)] = name
            _bar(len(done), len(graph))
            finished = next(as_completed(list(running)))
            pool.release(running[finished])
            done.add(name := running.pop(finished))
            if finished.state.is_failed():
                for other in running:  # while this run still holds the workspace
                    other.wait()
            with revealed(name):
                finished.result()
    _bar(len(done), len(graph))


def _bar(done: int, total: int) -> None:
    if sys.stderr.isatty():  # a log has the line with which each stage starts
        report(Progress("stages", done, total))
