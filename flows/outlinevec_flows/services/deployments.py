"""The two flows as Prefect deployments: train-pipeline/train-pipeline and retrain/retrain."""

import asyncio
import logging
import time
from pkgutil import resolve_name
from typing import Any, cast

from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import read_retraining
from outlinevec_flows.services.catching_up import catch_up

log = logging.getLogger(__name__)

# By name, since the flows are built on this package.
_TRAIN = "outlinevec_flows.pipeline.train_pipeline"
_RETRAIN = "outlinevec_flows.retraining.retrain"


def deployments(workspace: Workspace, limit: int | None = 1) -> list[RunnerDeployment]:
    config = read_retraining(workspace)
    timed = [Cron(config.schedule, timezone=config.timezone)] if config.schedule else []
    flows = [(resolve_name(_TRAIN), []), (resolve_name(_RETRAIN), timed)]
    return [
        cast(
            RunnerDeployment,
            flow.to_deployment(
                name=flow.name,
                schedules=schedules,
                parameters={"workspace": str(workspace.root)},
                concurrency_limit=limit,
                entrypoint_type=EntrypointType.MODULE_PATH,
            ),
        )
        for flow, schedules in flows
    ]


def serve(workspace: Workspace) -> None:
    """Run them here, one run at a time.

    The runner keeps that limit itself: a killed run would hold one of the server's for minutes.
    """
    while True:
        runner = Runner("outlinevec", limit=1)
        try:
            _, retraining = (runner.add_deployment(one) for one in deployments(workspace, None))
            catch_up(workspace, cast(Any, retraining))
            asyncio.run(runner.start())
            return
        except Exception as error:  # noqa: BLE001  (it gives up on a server whose disk is full)
            log.warning("the runner stopped, and starts again in a minute: %r", error)
            time.sleep(60)
