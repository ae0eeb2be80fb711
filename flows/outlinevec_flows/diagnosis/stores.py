"""Checks of the stores and servers: the workspace's own, or those that the settings name."""

import os
from pathlib import Path

from outlinevec.errors import OutlinevecError
from outlinevec.postgres import Database
from outlinevec.registry import backups, schema, team_stores
from outlinevec.sources.catalog import REBUILD
from outlinevec.storage import database_damage
from outlinevec.workspace import Workspace
from outlinevec_flows.config.team import DASK, studies_place
from outlinevec_flows.diagnosis.host import CheckWarning, require_writable

_SECONDS_FOR_A_WORKER = 2


def catalog(workspace: Workspace) -> str:
    place = workspace.catalog
    if isinstance(place, str):
        return _postgres(Database.parse("OUTLINEVEC_CATALOG_URL", place))
    if place.exists() and (damage := database_damage(place)):
        raise OutlinevecError(f"{place} is damaged ({damage:.200}); {REBUILD}")
    return _local(workspace, place)


def mlflow(workspace: Workspace) -> str:
    team = team_stores.team_tracking(workspace)
    if isinstance(team, str):
        team_stores.require_server(team)
        return team
    if team:
        found = _postgres(team, "experiments")
        schema.require_current(team)
        return found
    copy, damage = backups.sound_copy(workspace)
    if damage:
        raise OutlinevecError(f"{damage}; `outlinevec status` restores it from {copy}")
    if (copy := backups.backup(workspace)).exists() and (damage := database_damage(copy)):
        raise CheckWarning(f"{copy} is damaged ({damage:.200}); `outlinevec status` renews it")
    return _local(workspace, backups.own(workspace))


def artifacts(workspace: Workspace) -> str:
    if bucket := team_stores.team_artifacts():
        team_stores.require_artifacts(bucket)
        return bucket
    if workspace.tracking_url is None:
        return _local(workspace, workspace.state / "artifacts")
    if workspace.tracking_url.startswith("http"):
        return "where the MLflow server keeps them"
    raise CheckWarning(
        f"{team_stores.ARTIFACTS} is not set, so a new MLflow database would keep its models in "
        "this workspace, where other hosts cannot read them"
    )


def optuna(workspace: Workspace) -> str:
    place = studies_place(workspace)
    return _local(workspace, place) if isinstance(place, Path) else _postgres(place, "studies")


def dvc_remote(workspace: Workspace) -> str:
    from dvc.config import Config, ConfigError

    try:
        config = Config(str(workspace.root / ".dvc"))
    except ConfigError as error:
        # DVC's message may quote a line that holds a key.
        raise OutlinevecError("DVC's settings cannot be read; correct .dvc/config") from error
    if not (remote := config["remote"].get(name := config["core"].get("remote"))):
        raise OutlinevecError("there is no default remote; use `dvc remote add --default`")
    url = str(remote["url"])
    if "://" not in url:
        return _local(workspace, Path(url))
    if not url.startswith("s3://") or "@" in url:
        raise CheckWarning(
            f"{name} is not checked, since it is neither a folder nor s3://BUCKET/PREFIX"
        )
    session = {
        option: remote[key]
        for key, option in {
            "profile": "profile_name",
            "region": "region_name",
            "access_key_id": "aws_access_key_id",
            "secret_access_key": "aws_secret_access_key",
        }.items()
        if key in remote
    }
    team_stores.require_bucket(url, f"the DVC remote {name}", remote.get("endpointurl"), **session)
    if "secret_access_key" in remote:
        raise CheckWarning(
            f"{url} has its key in a DVC file; give it in AWS_SECRET_ACCESS_KEY instead"
        )
    return url


def prefect(workspace: Workspace) -> str:
    if not os.environ.get("PREFECT_API_URL"):
        return "the workspace's own server"
    from outlinevec_flows.services import work_pools

    with work_pools.server() as client:
        if work_pools.is_stuck(client):
            raise OutlinevecError(
                "a run that is gone holds the flows' one slot; `outlinevec deploy` frees it"
            )
        if work_pools.forgets_leases(client):
            raise CheckWarning(work_pools.FORGETFUL)
    return work_pools.api_url()


def dask(workspace: Workspace) -> str:
    if not os.environ.get(DASK):
        return "not used; documents are read here"
    from outlinevec_flows.services import cluster

    with cluster.connected() as client:
        threads = cluster.worker_threads(client, _SECONDS_FOR_A_WORKER)
        cluster.require_same_code(client)
    return f"{os.environ[DASK]}, with {threads} threads"


def _postgres(database: Database, own_table: str | None = None) -> str:
    if own_table:
        database.require_own(own_table)
    return str(database) + ("" if database.tables() else ", which is still empty")


def _local(workspace: Workspace, path: Path) -> str:
    require_writable(path)
    shown = path.relative_to(workspace.root) if path.is_relative_to(workspace.root) else path
    return str(shown) + ("" if path.exists() else ", which the first run makes")
