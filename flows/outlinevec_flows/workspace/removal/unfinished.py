"""Completes a `forget` that was killed or failed. The caller holds the run lock.

Every run comes through here, so the heavy modules load only if there is something to do.
"""

import logging

from outlinevec.errors import OutlinevecError
from outlinevec.sources import erasure
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import read_params
from outlinevec_flows.runs import replacement

log = logging.getLogger(__name__)


def complete_erasure(workspace: Workspace) -> None:
    if pending := erasure.pending(workspace):
        from outlinevec_flows.workspace.removal.erasing import erase

        log.warning("completing a `forget` that did not finish")
        erase(workspace, read_params(workspace), pending)


def catch_up(workspace: Workspace) -> bool:
    """Also build the corpus, which screening needs. Returns whether models must be trained."""
    complete_erasure(workspace)
    if replacement.is_owed(workspace, "corpus"):
        from outlinevec_flows.workspace.removal.rebuilding import rebuild_corpus

        try:
            rebuild_corpus(workspace)
        except OutlinevecError as error:  # new documents may be all that it lacks
            log.warning("the corpus that `forget` left cannot be built: %s", error)
    return replacement.is_owed(workspace, "models")
