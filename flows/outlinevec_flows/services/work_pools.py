"""Hands a workspace's flows to a work pool on a team's Prefect server."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.actions import GlobalConcurrencyLimitUpdate, WorkPoolCreate
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.exceptions import ObjectAlreadyExists
from prefect.runner.storage import LocalStorage
from prefect.settings import temporary_settings
from pydantic import ValidationError

from outlinevec.errors import OutlinevecError, message_of
from outlinevec.workspace import Workspace
from outlinevec_flows.services import timetable

log = logging.getLogger(__name__)

FORGETFUL = (
    "the Prefect server keeps its leases in memory, so a restart during a run blocks all later "
    "runs; start it with PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE="
    "prefect.server.concurrency.lease_storage.filesystem"
)
_OURS = {"name": {"any_": ["train-pipeline", "retrain"]}}


def api_url() -> str:
    """Without a login, to be shown."""
    scheme, _, rest = os.environ["PREFECT_API_URL"].rpartition("://")
    return (f"{scheme}://" if scheme else "") + rest.rpartition("@")[2]


@contextmanager
def server() -> Iterator[SyncPrefectClient]:
    """A client that has been answered once, and does not wait long."""
    patience: dict[Any, int] = {"client.max_retries": 0, "api.request_timeout": 10}
    try:
        with temporary_settings(patience), get_client(sync_client=True) as client:
            client.read_work_pools(limit=1)
            yield client
    except (httpx.HTTPError, httpx.InvalidURL, RuntimeError) as error:
        fault = error if isinstance(error, httpx.HTTPError) else error.__cause__ or error
        if isinstance(fault, httpx.HTTPStatusError):
            cause = f"it answered {fault.response.status_code} {fault.response.text:.150}"
        elif isinstance(fault, httpx.HTTPError | httpx.InvalidURL):
            cause = message_of(fault)
        else:
            raise
        raise OutlinevecError(
            f"Prefect at {api_url()} cannot be used ({cause}); check PREFECT_API_URL, which ends "
            "in /api, and PREFECT_API_AUTH_STRING"
        ) from error


def register(workspace: Workspace, pool: str) -> list[str]:
    """Return the deployments' names. Registering again updates them."""
    from outlinevec_flows.services.deployments import deployments

    with server() as client:
        _make_pool(client, pool)
        wanted = deployments(workspace)
        for each in wanted:
            # With no step that names a folder, a job copies the one that it starts in.
            each.storage = LocalStorage(str(workspace.root))
        first, *others = (
            client.read_deployment(str(each.apply(work_pool_name=pool))) for each in wanted
        )
        # The flows share the workspace, so they share one limit. A limit on the pool would stay
        # taken by a killed run, whereas a deployment's is a lease, which runs out.
        if limit := first.global_concurrency_limit:
            for other in others:
                shared = {"global_concurrency_limit_id": str(limit.id)}
                client.request(
                    "PATCH", "/deployments/{id}", path_params={"id": other.id}, json=shared
                )
            if is_stuck(client):
                log.warning("a run that is gone still held the flows' one slot, which is now free")
                freed = GlobalConcurrencyLimitUpdate(active_slots=0)
                client.update_global_concurrency_limit(limit.name, freed)
        if forgets_leases(client):
            log.warning("%s", FORGETFUL)
    timetable.note_scheduled(workspace)
    return [each.full_name for each in wanted]


def forgets_leases(client: SyncPrefectClient) -> bool:
    """False also for a server that does not show its settings, as Prefect Cloud does not."""
    try:
        settings = client.request("GET", "/admin/settings").json()
    except httpx.HTTPStatusError:
        return False
    storage = settings.get("server", {}).get("concurrency", {}).get("lease_storage", "")
    return bool(storage.endswith(".memory"))


def is_stuck(client: SyncPrefectClient) -> bool:
    """Whether the flows' one slot is taken though none of their runs is under way."""
    ours = client.read_deployments(deployment_filter=DeploymentFilter.model_validate(_OURS))
    limits = (each.global_concurrency_limit for each in ours)
    if not any(limit and limit.active_slots for limit in limits):
        return False
    under_way = {"state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}}
    return not client.read_flow_runs(
        deployment_filter=DeploymentFilter.model_validate(_OURS),
        flow_run_filter=FlowRunFilter.model_validate(under_way),
        limit=1,
    )


def _make_pool(client: SyncPrefectClient, name: str) -> None:
    from prefect.workers.process import ProcessWorker

    # Prefect's own command has the server ask GitHub about the types of pool.
    template = ProcessWorker.get_default_base_job_template()
    try:
        wanted = WorkPoolCreate(name=name, type="process", base_job_template=template)
    except ValidationError as error:
        raise OutlinevecError(
            f"{name!r} cannot name a work pool; use letters and digits"
        ) from error
    with suppress(ObjectAlreadyExists):
        client.create_work_pool(wanted)
