"""Calls the functions of the stale stages in this process, and has DVC commit what they wrote."""

import gc
import logging
import os
import re
import sys
import time
import traceback
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, redirect_stdout
from contextvars import Context
from functools import partial
from typing import Any

from joblib import cpu_count

from outlinevec.errors import OutlinevecError
from outlinevec.progress import Progress, report
from outlinevec.sources.erasure import require_none
from outlinevec.storage import write_text
from outlinevec.telemetry import defaults_set
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import read_params
from outlinevec_flows.execution import cards
from outlinevec_flows.local_files.damage import explanation
from outlinevec_flows.runtime.failures import StageCrashed
from outlinevec_flows.runtime.processes import (
    UNDER_FLOW,
    child,
    child_environment,
    keep_freed_memory,
    tool,
)
from outlinevec_flows.runtime.watchdog import children_watched
from outlinevec_flows.stages import NAMES, find_stage
from outlinevec_flows.versioning.dvc_repo import DvcStages, opened

log = logging.getLogger(__name__)

Step = Callable[[Callable[..., Any], str], Callable[..., Any]]

CORPUS_STAGES = ("ingest", "annotate", "validate", "prepare")
_OURS = re.compile(rf'(?:env PATH="[^"]*" )?outlinevec stage ({"|".join(NAMES)})(?: ([\w.-]+))?')


def call_stage(workspace: Workspace, name: str, key: str | None = None, **options: Any) -> None:
    """Both ways in come through here, so a stage computes with the same threads in both."""
    stage = find_stage(name)
    if bool(stage.foreach) != (key is not None):
        raise OutlinevecError(f"the stage {name} takes {'a' if stage.foreach else 'no'} key")
    require_none(workspace)
    with _as_a_stage():
        stage.run(workspace, read_params(workspace), *([key] if key else []), **options)


@contextmanager
def _as_a_stage() -> Iterator[None]:
    keep_freed_memory()
    # torch reads this as it is imported. By itself, it overlooks a container's limit.
    threads = {"OMP_NUM_THREADS": str(cpu_count(only_physical_cores=True))}
    with defaults_set(threads), redirect_stdout(sys.stderr):
        yield


def run_stages(
    workspace: Workspace, names: Collection[str] | None = None, step: Step = lambda work, name: work
) -> None:
    """Bring these stages, or all, up to date. The caller holds the run lock.

    It has also read the sources: `ingest` keeps the manifest as it is. `step` wraps each piece of
    work, which is how a flow makes tasks of them.
    """
    with opened(workspace.root) as repo, children_watched():
        _Run(workspace, DvcStages(repo), step).through(names)


class _Run:
    def __init__(self, workspace: Workspace, dvc: DvcStages, step: Step) -> None:
        self._workspace, self._dvc, self._step = workspace, dvc, step
        self._start, self._begun, self._total = time.monotonic(), 0, 0

    def through(self, names: Collection[str] | None) -> None:
        graph = self._dvc.graph
        waiting = [name for name in graph if names is None or name in names]
        self._total = len(waiting)
        wanted = cards.wanted_by_stage(self._workspace)
        while waiting:
            ready = [name for name in waiting if graph[name].isdisjoint(waiting)]
            if here := [name for name in ready if not (name in wanted and self._words(name))]:
                ready = here[:1]
            stale = list(filter(self._begin, ready))
            if stale and here:
                self._make(*stale)
            elif stale:
                cards.share({name: wanted[name] for name in stale}, self._make_on_cards)
            waiting = [name for name in waiting if name not in ready]
            if "validate" in ready and "promote" in waiting:
                self._index_first()
        self._bar(self._total)

    def _index_first(self) -> None:
        """A workspace that has no search index gets one before its training."""
        if not any(self._workspace.index.glob("*.json")):
            from outlinevec_flows.services.indexing import index_with_base

            with _as_a_stage():
                self._part(partial(index_with_base, self._workspace), "first index")()

    def _begin(self, name: str) -> bool:
        """Say that its turn has come, and whether it is stale."""
        self._bar(self._begun)
        self._begun += 1
        stale = self._dvc.is_stale(name)
        clock = divmod(round(time.monotonic() - self._start), 60)
        said = name if stale else f"{name} is up to date"
        log.info("[%d/%d %d:%02d] %s", self._begun, self._total, *clock, said)
        return stale

    def _bar(self, done: int) -> None:
        if sys.stderr.isatty():  # a log has the line with which each stage starts
            report(Progress("stages", done, self._total))

    def _words(self, name: str) -> list[str]:
        """Our stage's name and key. None for a user's stage, or one that they have altered."""
        found = _OURS.fullmatch(self._dvc.command(name))
        return list(filter(None, found.groups())) if found else []

    def _make(self, name: str) -> None:
        if not (words := self._words(name)):
            self._step(partial(self._leave_to_dvc, name), name)()
            return
        call = partial(call_stage, self._workspace, *words)
        with self._dvc.committing(name):
            if words == ["promote"]:  # whose parts are the tasks
                call(step=self._part)
            else:
                self._part(partial(call, polled=True) if words == ["ingest"] else call, name)()
        if words[1:]:
            gc.collect()  # a model may be held in a cycle, and the next stage needs the room

    def _part(self, work: Callable[..., Any], name: str) -> Callable[..., Any]:
        """The work gets an empty context, as under `dvc repro`: Prefect would send it to Dask."""
        apart = _explaining_crashes(self._workspace, name)(work)
        return self._step(lambda *given: Context().run(apart, *given), name)

    def _make_on_cards(self, name: str, run: cards.RunApart) -> None:
        with self._dvc.committing(name):
            self._step(run, name)(self._workspace, *self._words(name))

    def _leave_to_dvc(self, name: str) -> None:
        command = tool("dvc", "--wait-for-lock", "repro", "--quiet", "--single-item", name)
        environment = {**child_environment(), UNDER_FLOW: str(os.getpid())}
        with child(command, env=environment, stdout=2) as dvc:
            if dvc.wait():
                raise StageCrashed(f"the command of the stage {name} failed; its output is above")


@contextmanager
def _explaining_crashes(workspace: Workspace, name: str) -> Iterator[None]:
    try:
        yield
    except OutlinevecError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:  # a full disk, or a file that is missing
            place = f"{error.filename}: " if error.filename else ""
            remedy = "check the path, its access and space"
            raise OutlinevecError(f"{place}{error.strerror}; {remedy}") from error
        if damage := explanation(workspace, error):
            raise OutlinevecError(damage) from error
        written = workspace.state / "logs" / f"{name}.log"
        write_text(written, "".join(traceback.format_exception(error)))
        last = f"{type(error).__name__}: {error}"
        raise StageCrashed(
            f"the stage {name} stopped ({last:.200}); its traceback is in {written}"
        ) from error
