"""The `train-pipeline` flow: poll the remote sources, then run each stage of dvc.yaml."""

from prefect import flow
from prefect.artifacts import create_markdown_artifact

from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import check_workspace
from outlinevec_flows.deploy.links import link_report
from outlinevec_flows.runtime.dvc_runner import stage_graph
from outlinevec_flows.runtime.run_lock import only_run
from outlinevec_flows.runtime.tasks import run_stages, step
from outlinevec_flows.updates import intake
from outlinevec_flows.workspace.upgrades import upgrade


@flow(name="train-pipeline", persist_result=False)
def train_pipeline(workspace: str) -> str:
    """Poll, annotate, validate, prepare, tune, train, evaluate and promote."""
    place = Workspace.at(workspace)
    with only_run(place):
        upgrade(place)
        params = check_workspace(place)
        if any(intake.is_remote(place, source) for source in params.sources):
            step(intake.take_in).with_options(name="poll")(place, params, remote=True)
        run_stages(place, stage_graph(place))
        results = (place.reports / "results.md").read_text(encoding="utf-8")
        link_report(place)
    create_markdown_artifact(results, key="results")
    return results
