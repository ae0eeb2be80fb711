"""One run at a time in a workspace, which first clears what a killed one left."""

import logging
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from outlinevec.errors import OutlinevecError
from outlinevec.telemetry import NO_INSTANCE_ROLE, defaults_set
from outlinevec.workspace import Workspace
from outlinevec_flows.runtime.processes import UNDER_FLOW, is_alive, tool
from outlinevec_flows.runtime.watchdog import marked

log = logging.getLogger(__name__)

_READ_BACK = (
    "ingest",
    "annotate",
    "prepare",
    "tune",
    "train",
    "join",
    "evaluate",
    "evaluate_joined",
)
_HOLDS_FOR = "OUTLINEVEC_LOCK_FOR"  # marks the process that holds the lock for a `dvc repro`


class Busy(OutlinevecError):
    """Another run holds the workspace."""


@contextmanager
def only_run(workspace: Workspace) -> Iterator[None]:
    # A user's own stage may run a command of ours.
    within_repro = _is_held_for(workspace, _dvc_above())
    # A work pool's worker starts a flow without our command line, which sets this otherwise.
    with nullcontext() if within_repro else _acquire(workspace), defaults_set(NO_INSTANCE_ROLE):
        if not within_repro:
            _clear_torn_files(workspace)
        yield


def lock_for_stage(workspace: Workspace) -> AbstractContextManager[object]:
    """Under the `dvc` command, the lock is held from its first stage until that command ends.

    DVC has no hook around a repro, so a process of ours holds it and watches DVC's.
    """
    # DVC sets the variable. It is taken away so that this stage's own workers pass.
    if os.environ.pop("DVC_STAGE", None) is None or UNDER_FLOW in os.environ:
        return nullcontext()
    if (dvc := _dvc_above()) is None:  # a program that calls DVC may live on for days
        return _acquire(workspace)
    if not _is_held_for(workspace, dvc):
        holder = subprocess.Popen(
            tool(__name__, str(workspace.root), str(dvc.pid)),
            env={**os.environ, _HOLDS_FOR: f"{dvc.pid} {workspace.root}"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            cwd="/",
            start_new_session=True,
        )
        if (said := next(iter(holder.stdout or ()), "")) != "\n":
            raise Busy((said + holder.communicate()[0]).strip() or "the run lock was not taken")
    threading.Thread(target=_end_with, args=[dvc, 1], daemon=True).start()
    return nullcontext()


def _acquire(workspace: Workspace) -> AbstractContextManager[object]:
    try:  # the holder for a `dvc repro` ends a moment after it
        return FileLock(workspace.state / "run.lock").acquire(timeout=1)
    except Timeout as error:
        raise Busy(f"another run is using {workspace.root}; wait for it") from error


def _dvc_above() -> psutil.Process | None:
    return next((one for one in psutil.Process().parents() if _is_dvc(one.pid)), None)


def _is_held_for(workspace: Workspace, dvc: psutil.Process | None) -> bool:
    return dvc is not None and any(marked(_HOLDS_FOR, f"{dvc.pid} {workspace.root}"))


def _end_with(dvc: psutil.Process, status: int) -> None:
    while is_alive(dvc):
        time.sleep(0.1)
    os._exit(status)


def _clear_torn_files(workspace: Workspace) -> None:
    """DVC writes its lock files in place, so a kill or a full disk can leave half of one.

    Without dvc.lock every stage runs again, from the caches, studies and checkpoints that it has.
    """
    lock, claims = workspace.root / "dvc.lock", workspace.root / ".dvc/tmp/rwlock"
    if lock.exists() and not is_whole_lock(lock.read_bytes()):
        log.warning("%s was cut short, and is made anew", lock)
        lock.unlink()
    # DVC drops a dead process's claims itself, but not once another program has its number.
    if claims.exists():
        holders = re.findall(rb'"pid": (\d+)', claims.read_bytes())
        if not any(_is_dvc(int(pid)) for pid in holders):
            claims.unlink()


def _is_dvc(pid: int) -> bool:
    with suppress(psutil.Error):
        return any(Path(word).name == "dvc" for word in psutil.Process(pid).cmdline()[:4])
    return False


def is_whole_lock(content: bytes) -> bool:
    """Whether DVC accepts it, and it does not break off before the outputs that we read from it."""
    from dvc.exceptions import DvcException
    from dvc.schema import COMPILED_LOCKFILE_SCHEMA
    from dvc.utils.serialize import parse_yaml
    from dvc.utils.strictyaml import validate

    try:
        stages = validate(parse_yaml(content, "dvc.lock"), COMPILED_LOCKFILE_SCHEMA)["stages"]
    except (DvcException, KeyError):
        return False
    read = (stage for name, stage in stages.items() if name.partition("@")[0] in _READ_BACK)
    ends = ((stage.get("outs") or [{}])[-1] for stage in read)
    return content.endswith(b"\n") and all(out.keys() - {"path", "hash"} for out in ends)


if __name__ == "__main__":
    try:
        with _acquire(Workspace(Path(sys.argv[1]))):
            repro = psutil.Process(int(sys.argv[2]))
            print(flush=True)
            _end_with(repro, 0)
    except (Busy, OSError) as refusal:
        sys.exit(str(refusal))
