"""Local sources into the manifest, and all else that the cached stages start from."""

import logging

from outlinevec.errors import OutlinevecError
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.versioning.graph import Stage

log = logging.getLogger(__name__)


def ingest(workspace: Workspace, params: Params, polled: bool = False) -> None:
    """A flow has `polled`, and then the manifest stays: what came since has not been screened."""
    from outlinevec.evaluation.judgments.store import publish
    from outlinevec.models.bases import Unavailable, find_base
    from outlinevec.sources.manifest import read_manifest
    from outlinevec_flows.config.files import check_run
    from outlinevec_flows.runs.parents import reset_parents
    from outlinevec_flows.stages import all_stages
    from outlinevec_flows.stages.join import mark_untrained_parts
    from outlinevec_flows.updates.intake import take_in
    from outlinevec_flows.versioning.fingerprints import write_fingerprints

    check_run(workspace)
    if polled:
        documents = len(read_manifest(workspace.manifest)) if workspace.manifest.exists() else 0
    else:
        documents = take_in(workspace, params, remote=False)
    if not documents:
        raise OutlinevecError(
            "the corpus is empty: the sources hold no files, or only those that "
            "`outlinevec status` lists as quarantined; add documents to "
            + ", ".join(str(source.location(workspace)) for source in params.sources)
        )
    publish(workspace)
    reset_parents(workspace, params)  # no output, because `retrain` puts champions there
    mark_untrained_parts(workspace, params)
    revisions = {}
    for name in params.base_models:  # fetched here, so that the cached stages need no network
        try:
            revisions[name] = find_base(name, workspace.root, download=True).revision
        except Unavailable as error:
            log.warning("%s; what does not need it still runs", error)
    write_fingerprints(workspace, params, all_stages(), revisions)


STAGE = Stage(
    name="ingest",
    run=ingest,
    every_time=True,
    outs=["data/raw", "data/manifest.jsonl", "data/judgments", "data/fingerprints"],
)
