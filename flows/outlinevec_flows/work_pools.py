"""Hands a workspace's flows to a work pool on a team's Prefect server."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import httpx
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.client.schemas.objects import WorkPool
from prefect.exceptions import ObjectNotFound
from prefect.settings import temporary_settings
from pydantic import ValidationError

from outlinevec.errors import OutlinevecError


def api_url() -> str:
    """Without a login, to be shown."""
    scheme, _, rest = os.environ["PREFECT_API_URL"].rpartition("://")
    return (f"{scheme}://" if scheme else "") + rest.rpartition("@")[2]


@contextmanager
def server() -> Iterator[SyncPrefectClient]:
    """A client that has been answered once, and does not wait long."""
    patience = {"client.max_retries": 0, "api.request_timeout": 10}
    try:
        with temporary_settings(patience), get_client(sync_client=True) as client:
            client.read_work_pools(limit=1)
            yield client
    except (httpx.HTTPError, httpx.InvalidURL, RuntimeError) as error:
        fault = error if isinstance(error, httpx.HTTPError) else error.__cause__ or error
        if isinstance(fault, httpx.HTTPStatusError):
            cause = f"it answered {fault.response.status_code} {fault.response.reason_phrase}"
        elif isinstance(fault, httpx.HTTPError | httpx.InvalidURL):
            cause = str(fault) or type(fault).__name__
        else:
            raise
        raise OutlinevecError(
            f"Prefect at {api_url()} cannot be used ({cause}); check PREFECT_API_URL, which ends "
            "in /api, and PREFECT_API_AUTH_STRING"
        ) from error


def find_pool(client: SyncPrefectClient, name: str) -> WorkPool:
    """An absent one is made as a process pool."""
    # Prefect's own command would have the server ask GitHub for this template.
    from prefect.workers.process import ProcessWorker

    try:
        template = ProcessWorker.get_default_base_job_template()
        wanted = WorkPoolCreate(name=name, type="process", base_job_template=template)
    except ValidationError as error:
        raise OutlinevecError(
            f"{name!r} cannot name a work pool; use letters and digits"
        ) from error
    try:
        return client.read_work_pool(name)
    except ObjectNotFound:
        return client.create_work_pool(wanted)
