"""The backup of a workspace's own registry, in state/backups/, and the way back from it.

Beside it may lie a damaged database that was set aside, and the registry from before an upgrade of
its schema. Those last until the backup is next renewed.
"""

import logging
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from filelock import FileLock

from outlinevec.errors import OutlinevecError
from outlinevec.storage import database_damage, replacing
from outlinevec.workspace import Workspace

log = logging.getLogger(__name__)

_SECONDS_FOR_A_WRITER = 60


def own(workspace: Workspace) -> Path:
    return workspace.state / "mlflow.db"


def backup(workspace: Workspace, kind: str = "") -> Path:
    return workspace.state / "backups" / (f"mlflow.{kind}.db" if kind else "mlflow.db")


def locked(workspace: Workspace) -> FileLock:
    return FileLock(workspace.state / "mlflow.lock")


def is_read_only(workspace: Workspace) -> bool:
    places = (workspace.state, own(workspace))
    return any(place.exists() and not os.access(place, os.W_OK) for place in places)


def renew_backup(workspace: Workspace) -> None:
    """Copy the registry as it is now, without its free pages, and drop every older copy."""
    if not (own(workspace).exists() or backup(workspace).exists()):
        return
    with locked(workspace):
        mend(workspace)
        copy_database(own(workspace), newest := backup(workspace))
        for older in set(newest.parent.iterdir()) - {newest}:
            older.unlink()


def sound_copy(workspace: Workspace) -> tuple[Path, str | None]:
    """The registry, or else its backup and what is wrong with the registry. Nothing is written."""
    database, copy = own(workspace), backup(workspace)
    in_use = copy.exists() or (database.exists() and any(workspace.state.glob("artifacts/*")))
    is_new = not in_use and not (database.exists() and database.stat().st_size)
    if is_new or (damage := database_damage(database)) is None:
        return database, None
    if database_damage(copy):
        raise OutlinevecError(
            f"{database} is damaged ({damage}), and there is no sound backup in {copy.parent}; put "
            "back a copy of your own, or move both aside, and `outlinevec run` registers the "
            "models in models/ anew"
        )
    return copy, f"{database} is damaged ({damage})"


def mend(workspace: Workspace) -> None:
    """Put the backup in a damaged registry's place. The caller holds the lock."""
    copy, damage = sound_copy(workspace)
    if damage is None:
        return
    if (database := own(workspace)).exists() and database.stat().st_size:
        shutil.copyfile(database, backup(workspace, "damaged"))
    database.with_name(f"{database.name}-journal").unlink(missing_ok=True)
    database.write_bytes(b"")
    overwrite(database, copy)
    log.warning("%s, and was restored from %s; what was logged since is lost", damage, copy)


def copy_database(source: Path, target: Path) -> None:
    try:
        with (
            replacing(target, durable=True) as draft,
            closing(sqlite3.connect(source, _SECONDS_FOR_A_WRITER)) as connection,
        ):
            connection.execute("VACUUM INTO ?", (str(draft),))
            shutil.copymode(source, draft)
    except sqlite3.Error as error:
        raise OutlinevecError(
            f"{source} cannot be copied to {target} ({error}); check the disk"
        ) from error


def overwrite(database: Path, source: Path) -> None:
    """In one transaction and in the same file, which MLflow's UI or a server may have open."""
    try:
        with (
            closing(sqlite3.connect(source)) as read,
            closing(sqlite3.connect(database, _SECONDS_FOR_A_WRITER)) as written,
        ):
            read.backup(written)
    except sqlite3.Error as error:
        raise OutlinevecError(f"{database} cannot be written ({error}); check the disk") from error
