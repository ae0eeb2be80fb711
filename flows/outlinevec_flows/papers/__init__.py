"""`outlinevec reproduce`: each paper's tables, with its figures beside ours."""

from collections.abc import Iterator
from pathlib import Path

from outlinevec.storage import write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import check_workspace
from outlinevec_flows.execution.runner import CORPUS_STAGES, run_stages
from outlinevec_flows.papers import cse, structure
from outlinevec_flows.papers.experiment import Changes, Experiment
from outlinevec_flows.runtime.run_lock import only_run
from outlinevec_flows.updates.intake import take_in

__all__ = ["Changes", "reproduce_papers"]

_PAPERS = {one.PAPER.name: (one.PAPER, one.page) for one in (structure, cse)}


def reproduce_papers(workspace: Workspace, paper: str | None, changes: Changes) -> Iterator[Path]:
    params = check_workspace(workspace)
    paper = paper or params.profile.removeprefix("paper-")
    with only_run(workspace):
        take_in(workspace, params, remote=False)
        run_stages(workspace, CORPUS_STAGES)
        for name in [paper] if paper in _PAPERS else _PAPERS:
            models, write = _PAPERS[name]
            page = workspace.reports / "papers" / f"{name}.md"
            experiment = Experiment(workspace, params, models, changes)
            write_text(page, "\n\n".join(write(experiment, page.with_suffix(".svg"))) + "\n")
            yield page
