"""What a workspace holds now."""

from dataclasses import dataclass

from outlinevec.corpus.shards import read_summary
from outlinevec.registry.store import has_store, open_store
from outlinevec.registry.versions import OVERALL, champion
from outlinevec.sources.catalog import open_catalog
from outlinevec.sources.found import Refused
from outlinevec.sources.ingest import current_entries, current_refusals
from outlinevec.workspace import Workspace
from outlinevec_flows import services
from outlinevec_flows.params import read_params


@dataclass(frozen=True)
class Champion:
    family: str
    version: int
    uri: str


@dataclass(frozen=True)
class Status:
    documents: int
    quarantined: int
    champion: Champion | None
    services: dict[str, str]
    quarantine: list[Refused]


def read_status(workspace: Workspace) -> Status:
    sources = [source.name for source in read_params(workspace).sources]
    identities: set[str] = set()
    quarantine: list[Refused] = []
    if workspace.catalog.exists():
        with open_catalog(workspace.catalog) as session:
            identities = {entry.identity for entry in current_entries(session, sources)}
            quarantine = current_refusals(session, sources)
    if workspace.corpus.exists():
        quarantine += [q for q in read_summary(workspace.corpus).quarantine if q.path in identities]
    best = champion(open_store(workspace), OVERALL) if has_store(workspace) else None
    return Status(
        len(identities),
        len(quarantine),
        Champion(best.tags.get("family", ""), best.number, best.uri) if best else None,
        {name: service.url for name, service in services.running(workspace).items()},
        quarantine,
    )
