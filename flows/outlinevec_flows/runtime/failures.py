"""Keeps what an error says out of Prefect and the webhook, since it may quote or name a document.

They are told its kind and where it arose. Its text goes to the caller and to the workspace.
"""

import gc
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from os import strerror
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from outlinevec.errors import OutlinevecError
from outlinevec.storage import write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.runtime.console import show_progress

P = ParamSpec("P")
R = TypeVar("R")

_LOG = "state/logs/failure.log"
_STEP = "in the step "


class StageCrashed(OutlinevecError):
    """A stage ended for a cause that nobody foresaw, so trying again may help."""


class Withheld(Exception):
    """What Prefect sees of a task's error."""

    def __init__(self, error: Exception) -> None:
        super().__init__(_kind(error))
        self.error = error


@contextmanager
def withheld() -> Iterator[None]:
    """Around a task's work."""
    try:
        yield
    except Exception as error:  # noqa: BLE001  (its text must not be chained)
        raise Withheld(error) from None


@contextmanager
def revealed(step: str) -> Iterator[None]:
    """Around the wait for a task, so that the flow gets the error itself."""
    try:
        yield
    except Withheld as failure:
        failure.error.add_note(f"{_STEP}{step}")
        raise failure.error from failure.error.__cause__


def withholding_flow(flow: Callable[P, R]) -> Callable[P, R]:
    """For a flow whose first parameter is `workspace`. Prefect raises the error in its caller."""

    @wraps(flow)
    def run(workspace: str, *others: Any, **named: Any) -> Any:
        from prefect.runtime import deployment
        from prefect.states import Failed

        if deployment.id:  # a worker starts it without our command line
            gc.set_threshold(50_000)
            show_progress()
        try:
            return flow(workspace, *others, **named)  # type: ignore[arg-type]
        except Exception as error:  # noqa: BLE001  (the state carries it)
            return Failed(message=record_failure(Workspace(Path(workspace)), error), data=error)

    return run  # type: ignore[return-value]


def record_failure(workspace: Workspace, error: Exception) -> str:
    """Write the error down in the workspace, and return what others may be told of it."""
    told = [_kind(error), *(n for n in getattr(error, "__notes__", ()) if n.startswith(_STEP))]
    settings = (workspace.params, *sorted(workspace.configs.glob("*.yaml")))
    if named := [path.name for path in settings if path.name in str(error)]:
        told.append(f"about {' and '.join(named)}")
    where = "the output of the command or worker"
    with suppress(OSError):  # a full disk must not hide the error that it caused
        if workspace.params.exists():
            write_text(workspace.root / _LOG, "".join(traceback.format_exception(error)))
            where = f"the workspace's {_LOG}"
    return f"{' '.join(told)}; the cause is in {where}"


def _kind(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno:
        return f"{type(error).__name__} ({strerror(error.errno)})"
    return type(error).__name__
