"""However many scheduled retrainings were missed, one run makes up for them."""

from datetime import UTC, datetime
from typing import Any, cast
from uuid import UUID

from prefect import get_client, runtime
from prefect.client.schemas import filters
from prefect.client.schemas.objects import StateType
from prefect.states import Cancelled

from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import read_retraining
from outlinevec_flows.services import timetable

_CATCH_UP = "catch-up"


def note_start(workspace: Workspace) -> None:
    """This run stands for every scheduled one that is due, so those are cancelled."""
    timetable.note_started(workspace, now := datetime.now(UTC))
    if (deployment := runtime.deployment.id) is None:
        return
    due = filters.FlowRunFilter(
        deployment_id=filters.FlowRunFilterDeploymentId(any_=[UUID(deployment)]),
        state=filters.FlowRunFilterState(
            type=filters.FlowRunFilterStateType(any_=[StateType.SCHEDULED])
        ),
        expected_start_time=filters.FlowRunFilterExpectedStartTime(before_=cast(Any, now)),
    )
    with get_client(sync_client=True) as client:
        for run in client.read_flow_runs(flow_run_filter=due):
            if run.auto_scheduled or _CATCH_UP in run.tags:
                client.set_flow_run_state(run.id, Cancelled(message="another run made up for it"))


def catch_up(workspace: Workspace, deployment: UUID) -> None:
    """Ask for a run now if one fell due since the last. Prefect forgets those when it is down."""
    last = timetable.last_retrainings(workspace).started or timetable.scheduled_since(workspace)
    if last is None:
        return
    if (due := read_retraining(workspace).next_run(last)) and due <= datetime.now(UTC):
        with get_client(sync_client=True) as client:
            client.create_flow_run_from_deployment(deployment, tags=[_CATCH_UP])
