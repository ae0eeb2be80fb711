"""A workspace's flow runs in Prefect, with their logs and artifacts."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from itertools import count
from typing import Any
from uuid import UUID

import httpx

from outlinevec.errors import OutlinevecError, message_of
from outlinevec.workspace import Workspace
from outlinevec_flows.services import background
from outlinevec_flows.workspace.removal.plans import Removal

_FLOWS = ["train-pipeline", "retrain"]
_PAGE = 200


def runs_before(workspace: Workspace, time: datetime) -> list[Removal]:
    """On a team's server, other workspaces' runs are left alone."""
    from prefect.client.schemas.filters import FlowFilter, FlowRunFilter
    from prefect.client.schemas.objects import StateType
    from prefect.settings import get_current_settings

    own_server = not get_current_settings().api.url or "prefect" in background.running(workspace)
    flows = FlowFilter.model_validate({"name": {"any_": _FLOWS}})
    begun = FlowRunFilter.model_validate({"expected_start_time": {"before_": time}})
    found: list[UUID] = []
    with _client() as client:
        for offset in count(0, _PAGE):
            page = client.read_flow_runs(
                flow_filter=flows, flow_run_filter=begun, limit=_PAGE, offset=offset
            )
            found += [
                run.id
                for run in page
                if run.state_type not in (StateType.SCHEDULED, StateType.PENDING)
                and (own_server or run.parameters.get("workspace") == str(workspace.root))
                and run.id != _this_run()
            ]
            if len(page) < _PAGE:
                break
    what = f"{len(found)} of Prefect's runs, with their logs"
    return [Removal(what, partial(_delete, found))] if found else []


def _this_run() -> UUID | None:
    from prefect.runtime import flow_run

    return UUID(flow_run.id) if flow_run.id else None


def _delete(runs: list[UUID]) -> None:
    from prefect.client.schemas.filters import ArtifactFilter

    with _client() as client:
        for run in runs:  # the server deletes a run's tasks and logs with it, and not its artifacts
            of_run = ArtifactFilter.model_validate({"flow_run_id": {"any_": [run]}})
            for artifact in client.read_artifacts(artifact_filter=of_run):
                client.delete_artifact(artifact.id)
            client.delete_flow_run(run)


@contextmanager
def _client() -> Iterator[Any]:
    from prefect import get_client

    try:
        with get_client(sync_client=True) as client:
            yield client
    except httpx.HTTPError as error:
        raise OutlinevecError(
            f"Prefect's server cannot be used ({message_of(error)}); check PREFECT_API_URL"
        ) from error
