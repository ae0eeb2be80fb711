"""Finds a model in a workspace's own MLflow store without MLflow, whose import takes seconds.

It reads MLflow's tables, and answers None wherever it is not sure, for MLflow to be asked.
"""

import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote

from outlinevec.workspace import Workspace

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
    return workspace.tracking_url is not None or (workspace.state / "mlflow.db").exists()


def local_champion(workspace: Workspace, name: str) -> tuple[Path, str] | None:
    """The folder and the hash of the champion of the registered model `name`."""
    return _only(workspace, f"{_VERSIONS} AND alias.alias IS NOT NULL", name)


def local_version(workspace: Workspace, key: str, start: str) -> tuple[Path, str] | None:
    """Those of the family's version whose hash begins with `start`."""
    return _only(workspace, f"{_VERSIONS} AND hash.value LIKE ?", family_name(key), f"{start}%")


def _only(workspace: Workspace, query: str, *values: str) -> tuple[Path, str] | None:
    database = workspace.state / "mlflow.db"
    if workspace.tracking_url or not database.exists():
        return None
    try:
        with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection:
            ((location, model_hash, experiment),) = connection.execute(query, values)
    except (sqlite3.Error, ValueError):  # other tables, or not just one version
        return None
    # The recorded paths are absolute, and the workspace may have been moved or copied since.
    former = experiment.rpartition("/")[0] + "/"
    folder = workspace.state / "artifacts" / unquote(location.removeprefix(former))
    return (folder, model_hash) if location.startswith(former) and folder.is_dir() else None
