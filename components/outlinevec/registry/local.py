"""Finds a model in a workspace's own MLflow store without MLflow, whose import takes seconds.

It reads MLflow's tables, and answers None wherever it is not sure, for MLflow to be asked.
"""

import logging
import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from outlinevec.registry import backups
from outlinevec.workspace import Workspace

log = logging.getLogger(__name__)

OVERALL = "outlinevec"

_VERSIONS = """
    SELECT version.storage_location, hash.value, experiment.artifact_location
    FROM model_versions AS version
    JOIN model_version_tags AS hash USING (name, version)
    JOIN runs AS run ON run.run_uuid = version.run_id
    JOIN experiments AS experiment USING (experiment_id)
    LEFT JOIN registered_model_aliases AS alias
        ON (alias.name, alias.version, alias.alias) = (version.name, version.version, 'champion')
    WHERE version.name = ? AND hash.key = 'model_hash'
"""


def family_name(key: str) -> str:
    return f"{OVERALL}-{key}"


def has_store(workspace: Workspace) -> bool:
    own = (backups.own(workspace), backups.backup(workspace))
    return workspace.tracking_url is not None or any(map(Path.exists, own))


def local_champion(workspace: Workspace, name: str) -> tuple[Path, str] | None:
    """The folder and the hash of the champion of the registered model `name`."""
    return _only(workspace, f"{_VERSIONS} AND alias.alias IS NOT NULL", name)


def local_version(workspace: Workspace, key: str, start: str) -> tuple[Path, str] | None:
    """Those of the family's version whose hash begins with `start`."""
    return _only(workspace, f"{_VERSIONS} AND hash.value LIKE ?", family_name(key), f"{start}%")


def _only(workspace: Workspace, query: str, *values: str) -> tuple[Path, str] | None:
    if workspace.tracking_url or not has_store(workspace):
        return None
    try:
        rows = _rows(backups.own(workspace), query, values)
    except (sqlite3.Error, UnicodeDecodeError):
        copy, damage = backups.sound_copy(workspace)
        if damage is None:  # it has other tables, or is locked
            return None
        _warn_once(f"{damage}, so {copy} is read; `outlinevec status` puts that in its place")
        try:
            rows = _rows(copy, query, values)
        except sqlite3.Error:
            return None
    if len(rows) != 1:
        return None
    [(location, model_hash, experiment)] = rows
    # The recorded paths are absolute, and the workspace may have been moved or copied since.
    former = experiment.rpartition("/")[0] + "/"
    folder = workspace.state / "artifacts" / unquote(location.removeprefix(former))
    return (folder, model_hash) if location.startswith(former) and folder.is_dir() else None


def _rows(database: Path, query: str, values: tuple[str, ...]) -> list[tuple[str, str, str]]:
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection:
        return connection.execute(query, values).fetchall()


@cache
def _warn_once(message: str) -> None:
    """A server asks every few seconds."""
    log.warning("%s", message)
