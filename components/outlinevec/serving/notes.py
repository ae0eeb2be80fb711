"""What a server that may not write to the registry records instead, in its user's own folder."""

import hashlib
import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from outlinevec.registry import backups
from outlinevec.storage import write_text
from outlinevec.telemetry import unreported
from outlinevec.workspace import Workspace

if TYPE_CHECKING:
    from outlinevec.registry.store import Store

log = logging.getLogger(__name__)

_unsaved: dict[Path, str] = {}  # where that folder cannot be written either


def record(workspace: Workspace, change: Callable[["Store"], None], key: str, value: str) -> None:
    """Make the change in the registry or, if that is not allowed, note `value` under `key`."""
    if workspace.tracking_url or not backups.is_read_only(workspace):
        with unreported:
            from mlflow.exceptions import MlflowException

            from outlinevec.registry.store import open_store

        try:
            return change(open_store(workspace))
        except MlflowException as error:
            log.warning("the registry cannot be written (%.200s)", error)
    try:
        write_text(_note(workspace, key), value)
    except OSError as error:
        _unsaved[_note(workspace, key)] = value
        log.warning("a restart will forget what clients use (%s); set XDG_STATE_HOME", error)
    return None


def noted(workspace: Workspace, key: str) -> str | None:
    note = _note(workspace, key)
    return _unsaved.get(note) or (note.read_text() if os.access(note, os.R_OK) else None)


def drop_note(workspace: Workspace, key: str) -> None:
    if os.access(note := _note(workspace, key), os.R_OK):
        note.unlink()


def _note(workspace: Workspace, key: str) -> Path:
    home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")  # noqa: PTH111
    place = hashlib.sha256(bytes(workspace.root.resolve())).hexdigest()[:16]
    return Path(home, "outlinevec", "served", place, key)
