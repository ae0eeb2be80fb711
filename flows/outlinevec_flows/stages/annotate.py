"""The manifest's documents into sentences and dependencies."""

import logging

from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.versioning.graph import Stage

log = logging.getLogger(__name__)


def annotate(workspace: Workspace, params: Params) -> None:
    from outlinevec.index.withdrawals import readmit
    from outlinevec_flows.updates.annotation import annotate_corpus

    summary = annotate_corpus(workspace, params)
    readmit(workspace)
    log.info(
        "%d documents, %d sentences, %d dependencies; %d quarantined",
        summary.documents,
        summary.sentences,
        sum(summary.dependencies.values()),
        len(summary.quarantine),
    )


STAGE = Stage(
    name="annotate",
    run=annotate,
    deps=["data/manifest.jsonl"],
    params=["annotate"],
    outs=["data/corpus"],
)
