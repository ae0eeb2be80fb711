"""A workspace's flow runs in Prefect, with their logs and artifacts."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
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
_QUOTING = "prefect/may-quote-documents"


def note_earlier_history(workspace: Workspace) -> list[str]:
    """A migration. Releases let documents' words into Prefect, so `forget` must take them out."""
    if (workspace.state / "prefect/prefect.db").exists():
        (workspace.state / _QUOTING).touch()
    return []


def may_quote(workspace: Workspace) -> bool:
    return (workspace.state / _QUOTING).exists()


def erase_history(workspace: Workspace) -> None:
    """Such a database goes whole, since Prefect's API cannot delete the events in it."""
    is_up = "prefect" in background.running(workspace)
    if may_quote(workspace):
        home = workspace.state / "prefect"
        if is_up:
            raise OutlinevecError(
                f"an earlier release wrote {home}/prefect.db, which may quote them and is in use; "
                "run `outlinevec down` first, and `outlinevec up` afterwards"
            )
        # The memo says what was registered in that database.
        for file in (home / "memo_store.toml", *home.glob("prefect.db*")):
            file.unlink(missing_ok=True)
        (workspace.state / _QUOTING).unlink()
    if os.environ.get("PREFECT_API_URL") and not is_up:
        for runs in runs_before(workspace, datetime.now(UTC)):
            runs.apply()


def runs_before(workspace: Workspace, time: datetime) -> list[Removal]:
    """On a team's server, other workspaces' runs are left alone."""
    from prefect.client.schemas.filters import FlowFilter, FlowRunFilter
    from prefect.client.schemas.objects import StateType

    own_server = "prefect" in background.running(workspace) or (
        os.environ.get("PREFECT_HOME") == str(workspace.state / "prefect")
        and "PREFECT_API_URL" not in os.environ
    )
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
