"""Tries again what `annotate` refused for a cause that may have gone, which DVC cannot see."""

import logging

from outlinevec.document import Annotation
from outlinevec.errors import OutlinevecError
from outlinevec.limits import PASSING_REASONS
from outlinevec.sources.manifest import read_manifest
from outlinevec.sources.store import RawStore
from outlinevec.storage import read_json, write_json
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params

log = logging.getLogger(__name__)

FORMAT = 1


def retry_refused(workspace: Workspace, params: Params) -> None:
    """What can now be read makes that stage stale, and is new to a retraining."""
    if not (workspace.manifest.exists() and (refused := _refused(workspace))):
        return
    from outlinevec_flows.updates.annotation import read_annotations
    from outlinevec_flows.updates.arrivals import unlearn

    listed, store = read_manifest(workspace.manifest), RawStore(workspace.raw)
    entries = [one for one in listed if one.identity in refused and store.has(one.content_hash)]
    outcomes = read_annotations(workspace, params, entries, store)
    if read := {one.content_hash for one, result in outcomes if isinstance(result, Annotation)}:
        log.info("%d documents that were refused can now be read", len(read))
        unlearn(workspace, read)
        record = workspace.state / "retried.json"  # the stage's fingerprint has the count
        times = read_json(record)["times"] if record.exists() else 0
        write_json(record, {"format": FORMAT, "times": times + 1})


def _refused(workspace: Workspace) -> set[str]:
    try:
        quarantine = read_json(workspace.corpus / "corpus.json")["quarantine"]
    except (FileNotFoundError, OutlinevecError):
        return set()  # the stage will run anyway
    return {row["path"] for row in quarantine if row["reason"] in PASSING_REASONS}
