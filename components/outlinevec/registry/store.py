"""Opens MLflow: SQLite and a folder under state/, or a team's database or server, and bucket."""

import logging
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any, cast

import mlflow
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from sqlalchemy import NullPool, create_engine, text

from outlinevec.errors import OutlinevecError
from outlinevec.postgres import Database, StoreAway
from outlinevec.registry import places
from outlinevec.registry.local import has_store as has_store
from outlinevec.workspace import Workspace

EXPERIMENT = "outlinevec"
TUNING_EXPERIMENT = "outlinevec-tuning"

_KIND = "mlflow.experimentKind"
_URI_VARIABLES = ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI")
_ARTIFACT_COLUMNS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}
_DEFAULTS = {
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # MLflow's own values wait four minutes for a server that is down.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
}
# By name, so that a workspace's own store imports no client that it does not use.
_OUTAGES = {
    "sqlalchemy.exc.OperationalError",
    "requests.exceptions.ConnectionError",
    "requests.exceptions.RetryError",
    "requests.exceptions.Timeout",
    "botocore.exceptions.ConnectionError",
    "botocore.exceptions.HTTPClientError",
    "botocore.exceptions.NoCredentialsError",
}


@dataclass(frozen=True)
class Store:
    """`uri` may hold a password. `artifacts` is None where a server chooses the place."""

    uri: str = field(repr=False)
    client: MlflowClient
    artifacts: str | None

    def experiment(self, name: str = EXPERIMENT) -> str:
        if not self.client.get_experiment_by_name(name):
            try:
                self.client.create_experiment(name, self.artifacts and f"{self.artifacts}/{name}")
            except MlflowException as error:
                if error.error_code != "RESOURCE_ALREADY_EXISTS":  # another process was first
                    raise
        found: Any = self.client.get_experiment_by_name(name)
        if found.lifecycle_stage == "deleted":
            self.client.restore_experiment(found.experiment_id)
        if _KIND not in found.tags:  # or else the UI opens it as one of language models' traces
            self.client.set_experiment_tag(found.experiment_id, _KIND, "custom_model_development")
        return str(found.experiment_id)


@contextmanager
def _reporting_outages() -> Iterator[None]:
    try:
        yield
    except StoreAway:
        raise
    except Exception as error:
        kinds = (kind for cause in places.causes(error) for kind in type(cause).__mro__)
        if _OUTAGES.isdisjoint(f"{kind.__module__}.{kind.__name__}" for kind in kinds):
            raise
        raise StoreAway(
            f"MLflow's store cannot be used ({places.root_cause(error)}); `outlinevec doctor` "
            "checks it, and the next run carries on from here"
        ) from error


class _Watched:
    """A client whose calls raise `StoreAway` when the store has gone."""

    def __init__(self, uri: str) -> None:
        self._client = MlflowClient(uri, uri)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._client, name)
        return _reporting_outages()(found) if callable(found) else found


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
        with _reporting_outages():
            yield
    finally:
        mlflow.set_tracking_uri(tracking)
        mlflow.set_registry_uri(registry)
        for name in _URI_VARIABLES:  # which both setters write
            os.environ.pop(name, None)
        os.environ.update(inherited)


def open_store(workspace: Workspace) -> Store:
    """Raises `StoreAway`, within seconds, if the store or its bucket does not answer."""
    for name in ("mlflow", "alembic"):
        logging.getLogger(name).setLevel(logging.ERROR)
    logging.getLogger("mlflow.store.db.utils").setLevel(logging.CRITICAL)  # it logs what it raises
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(name, value)
    team, bucket = places.team_tracking(workspace), places.team_artifacts()
    if bucket:
        places.require_artifacts(bucket)
    folder = (workspace.state / "artifacts").as_uri()

    # Under a lock, since two first uses would both make the tables.
    lock: AbstractContextManager[object] = nullcontext()
    if isinstance(team, Database):
        team.require_own("experiments")
        uri, lock = team.uri, team.lock("tables")
    elif team:
        places.require_server(uri := team)
    else:
        workspace.state.mkdir(exist_ok=True)
        uri, lock = f"sqlite:///{places.own(workspace)}", FileLock(workspace.state / "mlflow.lock")
    with lock, _reporting_outages():
        client = cast(MlflowClient, _Watched(uri))
        store = Store(uri, client, bucket or (None if isinstance(team, str) else folder))
        recorded = client.get_experiment(store.experiment()).artifact_location
        former = recorded.removesuffix(f"/{EXPERIMENT}")
        if former == store.artifacts or store.artifacts is None:
            return store
        if team and not bucket:  # the place that the team chose
            return Store(uri, client, former)
        if isinstance(team, str):
            raise OutlinevecError(
                f"the MLflow server {team} keeps artifacts in {former}; unset {places.ARTIFACTS}"
            )
        _relocate(uri, former, store.artifacts)
    return store


def _relocate(uri: str, former: str, current: str) -> None:
    """MLflow records absolute places. A moved workspace brings its artifacts; a bucket does not."""
    moved = former.startswith("file:") and current.startswith("file:")
    with create_engine(uri, poolclass=NullPool).begin() as connection:
        for table in _ARTIFACT_COLUMNS if moved else ["experiments"]:
            column = _ARTIFACT_COLUMNS[table]
            update = f"UPDATE {table} SET {column} = replace({column}, :former, :current)"
            names = "" if moved else f" WHERE name IN ('{EXPERIMENT}', '{TUNING_EXPERIMENT}')"
            connection.execute(text(update + names), {"former": former, "current": current})
