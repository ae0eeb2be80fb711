"""Makes Prefect tasks of functions. Prefect gets their progress, and none of the corpus's words."""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from threading import get_ident, main_thread
from typing import Any, ParamSpec, TypeVar

from prefect import get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.logging.handlers import APILogHandler

from outlinevec.telemetry import Shared, log_levels
from outlinevec.workspace import Workspace
from outlinevec_flows.execution import runner
from outlinevec_flows.runtime.console import LOGGERS, Lines
from outlinevec_flows.runtime.failures import StageCrashed, Withheld, revealed, withheld

P = ParamSpec("P")
R = TypeVar("R")

_RETRY_SECONDS = 2
_verbose = Shared(lambda: log_levels(dict.fromkeys(LOGGERS, logging.INFO)))


def step(function: Callable[P, R], name: str | None = None) -> Callable[P, R]:
    """The task has no parameters, so Prefect neither walks through them nor stores them."""
    title = name or function.__name__

    def call(*given: P.args, **named: P.kwargs) -> R:
        @task(
            name=title,
            cache_policy=NO_CACHE,
            persist_result=False,
            retries=1,
            retry_delay_seconds=_RETRY_SECONDS,
            retry_condition_fn=_crashed,
        )
        def run() -> R:
            with withheld(), _logging_to_prefect():
                return function(*given, **named)

        with revealed(title):
            return run()

    return call


def run_stages(workspace: Workspace, names: Collection[str] | None = None) -> None:
    """A task for each of them that is stale."""
    runner.run_stages(workspace, names, step)


def conclude(lines: Iterable[str]) -> None:
    """The last lines of the flow's log, with which `prefect deployment run --watch` ends."""
    get_run_logger().info("%s", "\n".join(lines))
    APILogHandler().flush()


def _crashed(task: Any, task_run: Any, state: Any) -> bool:
    """Bad input fails the same way again; a killed or crashed stage may not."""
    failure = state.result(raise_on_failure=False)
    return isinstance(failure, Withheld) and isinstance(failure.error, StageCrashed)


class _TaskLog(Lines):
    """Our lines of progress hold only counts. A warning may name a document, so its text stays."""

    def __init__(self) -> None:
        super().__init__()
        self._logger, self._context, self._thread = get_run_logger(), copy_context(), get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if self._thread not in (record.thread, main_thread().ident):
            return  # from another training that runs meanwhile
        if record.levelno < logging.WARNING:
            super().emit(record)
        else:
            self.say("warning: see the output of the command or worker")

    def say(self, line: str) -> None:
        self._context.run(self._logger.info, "%s", line)


@contextmanager
def _logging_to_prefect() -> Iterator[None]:
    handler, loggers = _TaskLog(), list(map(logging.getLogger, LOGGERS))
    for logger in loggers:
        logger.addHandler(handler)
    try:
        with _verbose:
            yield
    finally:
        for logger in loggers:
            logger.removeHandler(handler)
