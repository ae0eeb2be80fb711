"""One run at a time in a workspace, which first clears what a killed one left."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import yaml
from filelock import FileLock, Timeout

from outlinevec.errors import OutlinevecError
from outlinevec.telemetry import NO_INSTANCE_ROLE, defaults_set
from outlinevec.workspace import Workspace

log = logging.getLogger(__name__)


class Busy(OutlinevecError):
    """Another run holds the workspace."""


@contextmanager
def only_run(workspace: Workspace) -> Iterator[None]:
    lock = FileLock(workspace.state / "run.lock", blocking=False)
    try:
        held = lock.acquire()
    except Timeout as error:
        raise Busy(f"another run is using {workspace.root}; wait for it") from error
    # A work pool's worker starts a flow without our command line, which sets this otherwise.
    with held, defaults_set(NO_INSTANCE_ROLE):
        _clear_torn_files(workspace)
        yield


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
    try:
        stages = yaml.load(content, yaml.CSafeLoader)["stages"].values()
        return content.endswith(b"\n") and all(stage["outs"][-1]["size"] >= 0 for stage in stages)
    except (yaml.YAMLError, LookupError, TypeError, AttributeError):
        return False
