"""The `train-pipeline` flow: poll the sources, then run each stale stage of dvc.yaml."""

from prefect import flow
from prefect.artifacts import create_markdown_artifact

from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import check_run
from outlinevec_flows.execution.tasks import conclude, run_stages, step
from outlinevec_flows.runtime.failures import withholding_flow
from outlinevec_flows.runtime.run_lock import only_run
from outlinevec_flows.services.links import link_report
from outlinevec_flows.updates import arrivals, intake
from outlinevec_flows.versioning.dvc_repo import is_frozen
from outlinevec_flows.versioning.git import commit_run
from outlinevec_flows.workspace import experiments
from outlinevec_flows.workspace.removal.unfinished import complete_erasure
from outlinevec_flows.workspace.upgrades import upgrade


@flow(name="train-pipeline", persist_result=False)
@withholding_flow
def train_pipeline(workspace: str, screen: bool = False) -> str:
    """Poll, annotate, validate, prepare, tune, train, evaluate and promote.

    With `screen`, new documents that are unlike the corpus are quarantined, as `retrain` does.
    """
    place = Workspace.at(workspace)
    with only_run(place):
        upgrade(place)
        experiments.adopt(place)
        complete_erasure(place)
        params = check_run(place)
        if not is_frozen(place, "ingest"):
            step(intake.take_in, "poll")(place, params, remote=True)
        if screen:
            step(arrivals.screen_new)(place, params)
        run_stages(place)
        commit_run(place)
        results = (place.reports / "results.md").read_text(encoding="utf-8")
        link_report(place)
    create_markdown_artifact(results, key="results")
    verdict = results[results.rfind("The gate decides") :].split("\n")
    conclude([*filter(None, verdict), f"The full report is {place.report}"])
    return results
