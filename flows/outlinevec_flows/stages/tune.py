"""The best values of one family's study; none where it has no trials."""

import logging
from collections.abc import Mapping

from outlinevec.models.bases import Unavailable
from outlinevec.storage import write_json
from outlinevec.workspace import Workspace
from outlinevec_flows.params import Params

log = logging.getLogger(__name__)


def tune(workspace: Workspace, params: Params, key: str) -> None:
    best: Mapping[str, object] = {}
    if params.tune[key].trials:
        from outlinevec_flows.launching import fellow_workers
        from outlinevec_flows.studies import run_study

        try:
            with fellow_workers(workspace, params.tune[key].workers, "tune", key):
                best = run_study(workspace, params, key)
        except Unavailable:
            log.info("not tuned, for want of its base model")
    write_json(workspace.tuning(key), best)
