"""Lists the versions in a workspace's own MLflow store without MLflow, whose import takes seconds.

It reads MLflow's tables, so MLflow's version is bounded. It never writes, and answers None wherever
it is not sure, for MLflow to be asked.
"""

import logging
import sqlite3
from collections.abc import Collection, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from json import loads
from pathlib import Path
from urllib.parse import unquote

from outlinevec.models.embedder import version_name
from outlinevec.registry import backups
from outlinevec.workspace import Workspace

log = logging.getLogger(__name__)

OVERALL = "outlinevec"
CHAMPION = "champion"
LEARNED_FORGOTTEN = "learned_forgotten"  # the tag of a version that had a document since forgotten

_VERSIONS = """
    SELECT version.version, version.source, version.storage_location, experiment.artifact_location,
        (SELECT json_group_array(alias) FROM registered_model_aliases
            WHERE (name, version) = (version.name, version.version)),
        (SELECT json_group_object(key, value) FROM model_version_tags
            WHERE (name, version) = (version.name, version.version))
    FROM model_versions AS version
    LEFT JOIN runs AS run ON run.run_uuid = version.run_id
    LEFT JOIN experiments AS experiment USING (experiment_id)
    WHERE version.name = ? AND version.current_stage != 'Deleted_Internal'
    ORDER BY version.version
"""


@dataclass(frozen=True)
class Listed:
    """A registered version. `folder` has its files, if they are known to lie in the workspace."""

    name: str
    number: int
    source: str
    aliases: Collection[str]
    tags: Mapping[str, str]
    folder: Path | None = None

    @property
    def label(self) -> str:
        return f"{self.name}/{self.number}"

    @property
    def model_hash(self) -> str | None:
        return self.tags.get("model_hash")

    @property
    def identity(self) -> str:
        return self.model_hash or self.source

    @property
    def exact_name(self) -> str:
        """One that someone else registered has only its number."""
        digest = self.model_hash
        return version_name(self.tags.get("family", ""), digest) if digest else self.label

    @property
    def in_service(self) -> bool:
        return LEARNED_FORGOTTEN not in self.tags


def family_name(key: str) -> str:
    return f"{OVERALL}-{key}"


def has_store(workspace: Workspace) -> bool:
    own = (backups.own(workspace), backups.backup(workspace))
    return workspace.tracking_url is not None or any(map(Path.exists, own))


def local_versions(workspace: Workspace, name: str) -> list[Listed] | None:
    if workspace.tracking_url or not has_store(workspace):
        return None
    try:
        return _read(workspace, backups.own(workspace), name)
    except (sqlite3.Error, UnicodeDecodeError):
        copy, damage = backups.sound_copy(workspace)
        if damage is None:  # it has other tables, or is locked
            return None
        _warn_once(f"{damage}, so {copy} is read; `outlinevec status` puts that in its place")
        try:
            return _read(workspace, copy, name)
        except sqlite3.Error:
            return None


def _read(workspace: Workspace, database: Path, name: str) -> list[Listed]:
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection:
        rows = connection.execute(_VERSIONS, (name,)).fetchall()
    return [
        Listed(name, number, source, loads(aliases), loads(tags), _folder(workspace, *places))
        for number, source, *places, aliases, tags in rows
    ]


def _folder(workspace: Workspace, location: str | None, experiment: str | None) -> Path | None:
    """The recorded paths are absolute, and the workspace may have been moved or copied since."""
    if not (location and experiment):
        return None
    former = experiment.rpartition("/")[0] + "/"
    folder = workspace.state / "artifacts" / unquote(location.removeprefix(former))
    return folder if location.startswith(former) and folder.is_dir() else None


@cache
def _warn_once(message: str) -> None:
    """A server asks every few seconds."""
    log.warning("%s", message)
