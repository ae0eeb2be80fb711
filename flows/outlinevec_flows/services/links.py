"""Links into MLflow's UI."""

from outlinevec.storage import read_json
from outlinevec.workspace import Workspace
from outlinevec_flows.services import background


def comparison_link(workspace: Workspace) -> str:
    from outlinevec.registry.comparing import comparison_page
    from outlinevec.registry.store import open_store

    return f"{background.mlflow_ui(workspace)}/{comparison_page(open_store(workspace))}"


def link_report(workspace: Workspace) -> None:
    """To the page in MLflow's UI, where there is one, or else to the file."""
    from prefect.artifacts import create_link_artifact

    link, place = workspace.report.as_uri(), read_json(workspace.decided)
    if server := background.mlflow_ui(workspace):
        run = f"experiments/{place['experiment']}/runs/{place['run']}"
        link = f"{server}/#/{run}/artifacts/report.html"
    create_link_artifact(link, "The run report", key="report")
