"""Opens MLflow: SQLite and a folder under state/, or a team's database or server, and bucket."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, cast

from sqlalchemy import NullPool, create_engine, text

from outlinevec.errors import OutlinevecError
from outlinevec.postgres import Database, StoreAway
from outlinevec.registry import backups, schema, team_stores
from outlinevec.registry.local import has_store as has_store
from outlinevec.storage import database_damage
from outlinevec.telemetry import Shared, defaults_set, log_levels, unreported
from outlinevec.workspace import Workspace

with unreported:
    import mlflow
    from mlflow import MlflowClient
    from mlflow.exceptions import MlflowException

log = logging.getLogger(__name__)

EXPERIMENT = "outlinevec"
TUNING_EXPERIMENT = "outlinevec-tuning"

_SQLITE = "sqlite:///"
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
_LEVELS = {
    "mlflow": logging.ERROR,
    "alembic": logging.ERROR,
    "mlflow.store.db.utils": logging.CRITICAL,  # it logs what it raises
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
    read_only: bool = False

    def experiment(self, name: str = EXPERIMENT) -> str:
        if not self.client.get_experiment_by_name(name):
            try:
                self.client.create_experiment(name, self.artifacts and f"{self.artifacts}/{name}")
            except MlflowException as error:
                if error.error_code != "RESOURCE_ALREADY_EXISTS":  # another process was first
                    raise
        found: Any = self.client.get_experiment_by_name(name)
        if self.read_only:
            return str(found.experiment_id)
        if found.lifecycle_stage == "deleted":
            self.client.restore_experiment(found.experiment_id)
        if _KIND not in found.tags:  # or else the UI opens it as one of language models' traces
            self.client.set_experiment_tag(found.experiment_id, _KIND, "custom_model_development")
        return str(found.experiment_id)


@Shared
@contextmanager
def _our_settings() -> Iterator[None]:
    with unreported, defaults_set(_DEFAULTS), log_levels(_LEVELS):
        yield


@contextmanager
def _calling(uri: str) -> Iterator[None]:
    """Around each call of MLflow: our settings, and `StoreAway` when the store has gone."""
    try:
        with _our_settings:
            yield
    except StoreAway:
        raise
    except Exception as error:
        kinds = (kind for cause in team_stores.causes(error) for kind in type(cause).__mro__)
        if _OUTAGES.isdisjoint(f"{kind.__module__}.{kind.__name__}" for kind in kinds):
            raise
        file = f" {uri.removeprefix(_SQLITE)}" if uri.startswith(_SQLITE) else ""
        raise StoreAway(
            f"MLflow's store{file} cannot be used ({team_stores.root_cause(error)}); "
            "`outlinevec doctor` checks it, and the next run carries on from here"
        ) from error


class _Watched:
    """A client for `_calling`. No champion of a workspace's own store is without its backup."""

    def __init__(self, uri: str, own: Workspace | None) -> None:
        self._client, self._uri, self._own = MlflowClient(uri, uri), uri, own

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._client, name)
        return _calling(self._uri)(found) if callable(found) else found

    def set_registered_model_alias(self, name: str, alias: str, version: str) -> None:
        with _calling(self._uri):
            self._client.set_registered_model_alias(name, alias, version)
        if self._own:
            backups.renew_backup(self._own)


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
        with _calling(uri):
            yield
    finally:
        mlflow.set_tracking_uri(tracking)
        mlflow.set_registry_uri(registry)
        for name in _URI_VARIABLES:  # which both setters write
            os.environ.pop(name, None)
        os.environ.update(inherited)


def open_store(workspace: Workspace) -> Store:
    """Raises `StoreAway`, within seconds, if the store or its bucket does not answer."""
    team, bucket = team_stores.team_tracking(workspace), team_stores.team_artifacts()
    if bucket:
        team_stores.require_artifacts(bucket)
    artifacts = bucket or (workspace.state / "artifacts").as_uri()
    if team is None:
        return _open_own(workspace, artifacts)
    if isinstance(team, Database):
        team.require_own("experiments")
        with team.lock("tables"), _calling(team.uri):  # two first uses would both make the tables
            schema.require_current(team)
            store, former = _opened(team.uri, artifacts)
            if bucket and former != bucket:
                _relocate(team.uri, former, bucket)
        return store if bucket else Store(team.uri, store.client, former)  # the team's own place
    team_stores.require_server(team)
    store, former = _opened(team, bucket)
    if bucket and former != bucket:
        raise OutlinevecError(
            f"the MLflow server {team} keeps artifacts in {former}; unset {team_stores.ARTIFACTS}"
        )
    return store


def _open_own(workspace: Workspace, artifacts: str) -> Store:
    if backups.is_read_only(workspace):
        return _open_read_only(workspace, artifacts)
    workspace.state.mkdir(exist_ok=True)
    uri = f"{_SQLITE}{backups.own(workspace)}"
    with backups.locked(workspace), _calling(uri):
        backups.mend(workspace)
        if schema.is_older(uri, backups.own(workspace)):
            schema.upgrade(workspace)
        store, former = _opened(uri, artifacts, workspace)
        if former != artifacts:
            _relocate(uri, former, artifacts)
        if database_damage(backups.backup(workspace)):  # or there is none yet
            backups.copy_database(backups.own(workspace), backups.backup(workspace))
    return store


def _open_read_only(workspace: Workspace, artifacts: str) -> Store:
    database, damage = backups.sound_copy(workspace)
    if damage:
        log.warning("%s, so %s is read; make the workspace writable to mend it", damage, database)
    with _calling(uri := f"{_SQLITE}{database}"):
        if schema.is_older(uri, database):
            raise OutlinevecError(
                f"{database} has an older MLflow's schema; make the workspace writable, and it is "
                "backed up and upgraded"
            )
        return Store(uri, cast(MlflowClient, _Watched(uri, None)), artifacts, read_only=True)


def _opened(uri: str, artifacts: str | None, own: Workspace | None = None) -> tuple[Store, str]:
    """With the place for artifacts that the store has recorded."""
    with _calling(uri):
        store = Store(uri, cast(MlflowClient, _Watched(uri, own)), artifacts)
        recorded: str = store.client.get_experiment(store.experiment()).artifact_location
    return store, recorded.removesuffix(f"/{EXPERIMENT}")


def _relocate(uri: str, former: str, current: str) -> None:
    """MLflow records absolute places. A moved workspace brings its artifacts; a bucket does not.

    MLflow has no call that changes a place, so this writes its tables, and its version is bounded.
    """
    moved = former.startswith("file:") and current.startswith("file:")
    with create_engine(uri, poolclass=NullPool).begin() as connection:
        for table in _ARTIFACT_COLUMNS if moved else ["experiments"]:
            column = _ARTIFACT_COLUMNS[table]
            update = f"UPDATE {table} SET {column} = replace({column}, :former, :current)"
            names = "" if moved else f" WHERE name IN ('{EXPERIMENT}', '{TUNING_EXPERIMENT}')"
            connection.execute(text(update + names), {"former": former, "current": current})


def paged(search: Callable[..., Any], *arguments: object) -> Iterator[Any]:
    """Every result of one of the client's searches, which answer a page at a time."""
    token = None
    while True:
        yield from (page := search(*arguments, page_token=token))
        if not (token := page.token):
            return
