"""Opens a workspace's MLflow store: SQLite and a folder of artifacts, under state/."""

import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mlflow
from filelock import FileLock
from mlflow import MlflowClient

from outlinevec.workspace import Workspace

EXPERIMENT = "outlinevec"
TUNING_EXPERIMENT = "outlinevec-tuning"

_URI_VARIABLES = ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI")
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


@contextmanager
def as_default(uri: str) -> Iterator[None]:
    """MLflow resolves `models:/` in its process-wide store, whichever one a call names."""
    was_set = mlflow.is_tracking_uri_set()  # type: ignore[no-untyped-call]
    tracking: Any = mlflow.get_tracking_uri() if was_set else None
    registry: Any = mlflow.get_registry_uri()
    if registry == mlflow.get_tracking_uri():
        registry = None
    inherited = {name: os.environ[name] for name in _URI_VARIABLES if name in os.environ}
    mlflow.set_tracking_uri(uri)
    mlflow.set_registry_uri(uri)
    try:
        yield
    finally:
        mlflow.set_tracking_uri(tracking)
        mlflow.set_registry_uri(registry)
        for name in _URI_VARIABLES:  # which both setters write
            os.environ.pop(name, None)
        os.environ.update(inherited)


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
