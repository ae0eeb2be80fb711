"""The `train-pipeline` flow: poll the remote sources, then run each stage of dvc.yaml."""

import logging

from prefect import flow
from prefect.artifacts import create_markdown_artifact

from outlinevec.quality.settings import ScreeningSettings
from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import check_run, read_retraining
from outlinevec_flows.config.params import Params
from outlinevec_flows.runtime.dvc_runner import stage_graph
from outlinevec_flows.runtime.failures import withholding_flow
from outlinevec_flows.runtime.run_lock import only_run
from outlinevec_flows.runtime.tasks import run_stages, step
from outlinevec_flows.services.links import link_report
from outlinevec_flows.updates import arrivals, intake
from outlinevec_flows.workspace.removal.unfinished import complete_erasure
from outlinevec_flows.workspace.upgrades import upgrade

log = logging.getLogger(__name__)


@flow(name="train-pipeline", persist_result=False)
@withholding_flow
def train_pipeline(workspace: str, screen: bool = False) -> str:
    """Poll, annotate, validate, prepare, tune, train, evaluate and promote.

    With `screen`, new documents that are unlike the corpus are quarantined, as `retrain` does.
    """
    place = Workspace.at(workspace)
    with only_run(place):
        upgrade(place)
        complete_erasure(place)
        params = check_run(place)
        if screen:
            step(intake.take_in, "poll")(place, params, remote=True)
            _screen(place, params)
        elif any(intake.is_remote(place, source) for source in params.sources):
            step(intake.take_in, "poll")(place, params, remote=True)
        run_stages(place, stage_graph(place), intake.AS_POLLED if screen else {})
        results = (place.reports / "results.md").read_text(encoding="utf-8")
        link_report(place)
    create_markdown_artifact(results, key="results")
    return results


def _screen(workspace: Workspace, params: Params) -> None:
    if not arrivals.has_learned(workspace):
        log.warning(
            "nothing is screened in the first run, since there is no corpus to compare with"
        )
        return
    config = read_retraining(workspace)
    limits = config.screening or ScreeningSettings()
    step(arrivals.examine)(workspace, params, config.model_copy(update={"screening": limits}))
