"""Sources into the raw store and the catalog, and the manifest out."""

import logging

from filelock import FileLock

from outlinevec.errors import OutlinevecError
from outlinevec.sources.catalog import open_catalog
from outlinevec.sources.ingest import Intake, Source, current_entries, ingest_source
from outlinevec.sources.manifest import write_manifest
from outlinevec.sources.store import RawStore
from outlinevec.workspace import Workspace
from outlinevec_flows.params import Params
from outlinevec_flows.scaffold import furnish
from outlinevec_flows.source_params import SourceParams

log = logging.getLogger(__name__)

_OWN_FILES = (
    *("params.yaml", "dvc.yaml", "dvc.lock", "prefect.toml", "dvc_plots"),
    *("configs", "data", "models", "reports", "state"),
)
_NAMED_IN_LOG = 10


def take_in(workspace: Workspace, params: Params, *, remote: bool) -> int:
    """Read every source that can be read, and return the number of documents."""
    if not params.sources:
        raise OutlinevecError(f"the corpus is empty: add `sources` to {workspace.params}")
    furnish(workspace, params)
    store = RawStore(workspace.raw)
    own = {workspace.root / name for name in _OWN_FILES}
    faults: list[str] = []
    with FileLock(workspace.state / "ingest.lock"):
        for given in params.sources:
            location = given.location(workspace)
            source = Source(given.name, location, given.url, given.exclude, given.share)
            with open_catalog(workspace.catalog) as session:
                try:
                    _report(source, ingest_source(source, store, session, own))
                except OutlinevecError as error:
                    faults.append(f"source {source.name}: {error}; {_remedy(given)}")
        if len(faults) == len(params.sources):
            raise OutlinevecError("no source could be read: " + " | ".join(faults))
        for fault in faults:
            log.warning("%s (its earlier documents are kept)", fault)
        with open_catalog(workspace.catalog) as session:
            entries = current_entries(session, [source.name for source in params.sources])
        if entries:
            write_manifest(workspace.manifest, entries)
    return len(entries)


def _remedy(source: SourceParams) -> str:
    if source.path.startswith(("data/corpora/", "data/benchmarks/")):
        return "run `outlinevec data fetch`"
    return "check `sources` in params.yaml"


def _report(source: Source, intake: Intake) -> None:
    counts = {
        "new": 0,
        **intake.counts,
        **({"refused": len(intake.refused)} if intake.refused else {}),
    }
    log.info("%s: %s", source.name, ", ".join(f"{n} {what}" for what, n in counts.items()))
    for item in list(intake.refused.values())[:_NAMED_IN_LOG]:
        log.warning("quarantined %s: %s: %s", source.location / item.path, item.reason, item.detail)
