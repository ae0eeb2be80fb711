"""Decides which models are in use, reports that, and brings the search index up to date."""

import logging
from collections.abc import Callable
from typing import Any

from outlinevec.errors import OutlinevecError
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.versioning.graph import Stage

log = logging.getLogger(__name__)


def promote(
    workspace: Workspace, params: Params, step: Callable[..., Any] = lambda work, name: work
) -> None:
    """A flow gives a `step` that makes a task of each part."""
    from outlinevec_flows.report import standing
    from outlinevec_flows.runs import replacement
    from outlinevec_flows.updates.arrivals import mark_learned
    from outlinevec_flows.versioning.lineage import experiment_name

    if name := experiment_name():  # which is scored and logged, and changes no champion
        from outlinevec_flows.runs.experiments import log_experiment

        log_experiment(workspace, params, name)
        return
    if verdict := standing.recall(workspace, params):
        log.info("nothing has changed, so the gate's decisions and the report stand")
        verdict.restate(workspace)
    else:
        from outlinevec_flows.report.deciding import decide, report

        run, gate = step(decide, "decide")(workspace, params)
        verdict = step(report, "report")(run, gate)
    step(index, "index")(workspace)
    _list_new(workspace)
    mark_learned(workspace, refused=verdict.refused)
    replacement.settle(workspace)
    standing.keep(workspace, params, verdict)


def index(workspace: Workspace) -> None:
    from outlinevec.index.withdrawals import readmit
    from outlinevec_flows.services.indexing import refresh_index
    from outlinevec_flows.versioning.sharing import share_weights

    try:
        readmit(workspace)
        refresh_index(workspace)
    except OutlinevecError as error:
        log.warning("the search index is not up to date: %s", error)
    share_weights(workspace)


def _list_new(workspace: Workspace) -> None:
    """Before they are marked as learned, so that a run that is cut short lists them again."""
    from outlinevec_flows.updates.arrivals import unseen

    if new := unseen(workspace):
        from outlinevec.searching import current_index
        from outlinevec_flows.report.new_reports import add_new_reports

        try:
            add_new_reports(workspace, current_index(workspace), new)
        except (OutlinevecError, FileNotFoundError) as error:
            log.warning("the report lacks the new documents: %s", error)


STAGE = Stage(
    name="promote",
    run=promote,
    every_time=True,
    deps=["models", "reports/curves", "reports/evaluation", "data/tagger", "configs/gate.yaml"],
    outs=["reports/results.md"],
    cached=False,
)
