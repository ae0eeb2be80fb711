"""Stops the run if the corpus fails its expectations."""

import logging

from outlinevec.errors import OutlinevecError
from outlinevec.storage import write_json
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.versioning.graph import Stage

log = logging.getLogger(__name__)


def validate(workspace: Workspace, params: Params) -> None:
    write_json(workspace.validation, {"success": False, "error": "the validation did not finish"})
    try:
        _check(workspace)
    except OutlinevecError as error:
        write_json(workspace.validation, {"success": False, "error": str(error)})
        raise
    write_json(workspace.validation, {"success": True})


def _check(workspace: Workspace) -> None:
    from outlinevec.quality import validation
    from outlinevec_flows.config.files import read_suites

    suites = read_suites(workspace)
    docs = workspace.reports / "data_docs"
    failures = validation.validate(validation.load_tables(workspace.corpus), suites, docs)
    for failure in failures:
        if failure.warning:
            log.warning("%s", failure)
    if fatal := [failure for failure in failures if not failure.warning]:
        others = f" (and {len(fatal) - 1} more)" if len(fatal) > 1 else ""
        raise OutlinevecError(
            f"validation of {fatal[0]}{others}; see {docs / 'index.html'}, then mend the "
            f"documents or configs/expectations/{fatal[0].table}.yaml"
        )
    total = sum(map(len, suites.values()))
    log.info("the corpus passes %d of %d checks", total - len(failures), total)


STAGE = Stage(
    name="validate",
    run=validate,
    deps=["data/corpus", "configs/expectations"],
    outs=["reports/validation.json"],
)
