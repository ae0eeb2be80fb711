"""Opens a workspace's MLflow store: SQLite and a folder of artifacts, under state/."""

import logging
import os
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient

from outlinevec.workspace import Workspace

EXPERIMENT = "outlinevec"
TUNING_EXPERIMENT = "outlinevec-tuning"

_ARTIFACT_COLUMNS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


@dataclass(frozen=True)
class Store:
    uri: str
    client: MlflowClient
    artifacts: str

    def experiment(self, name: str = EXPERIMENT) -> str:
        if found := self.client.get_experiment_by_name(name):
            if found.lifecycle_stage == "deleted":
                self.client.restore_experiment(found.experiment_id)
            return str(found.experiment_id)
        return self.client.create_experiment(name, f"{self.artifacts}/{name}")


def _database(workspace: Workspace) -> Path:
    return workspace.state / "mlflow.db"


def has_store(workspace: Workspace) -> bool:
    return _database(workspace).exists()


def open_store(workspace: Workspace) -> Store:
    for name in ("mlflow", "alembic"):
        logging.getLogger(name).setLevel(logging.ERROR)
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    workspace.state.mkdir(exist_ok=True)
    uri = f"sqlite:///{_database(workspace)}"
    artifacts = (workspace.state / "artifacts").as_uri()
    with FileLock(workspace.state / "mlflow.lock"):  # two first uses would both make the tables
        store = Store(uri, MlflowClient(uri, uri), artifacts)
        store.experiment(TUNING_EXPERIMENT)
        recorded = store.client.get_experiment(store.experiment()).artifact_location
        if (former := recorded.removesuffix(f"/{EXPERIMENT}")) != artifacts:
            _follow_move(_database(workspace), former, artifacts)
    return store


def _follow_move(database: Path, former: str, current: str) -> None:
    """MLflow records absolute paths, so a moved or copied workspace would use the old folder."""
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        for table, column in _ARTIFACT_COLUMNS.items():
            connection.execute(
                f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (former, current)
            )
