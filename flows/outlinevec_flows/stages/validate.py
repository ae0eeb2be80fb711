"""Stops the run if the corpus fails its expectations."""

import logging

from outlinevec.corpus import validation
from outlinevec.errors import OutlinevecError
from outlinevec.storage import write_json
from outlinevec.workspace import Workspace
from outlinevec_flows.configs import read_suites
from outlinevec_flows.params import Params

log = logging.getLogger(__name__)


def validate(workspace: Workspace, params: Params) -> None:
    suites = {
        name: [validation.Expectation(e.type, e.kwargs, e.severity == "warning") for e in suite]
        for name, suite in read_suites(workspace).items()
    }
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
    write_json(workspace.reports / "validation.json", {"success": True})
    total = sum(map(len, suites.values()))
    log.info("%d of %d expectations hold", total - len(failures), total)
