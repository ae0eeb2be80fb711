"""What a workspace holds now."""

from dataclasses import dataclass

from sqlmodel import col, select

from outlinevec.corpus.shards import read_summary
from outlinevec.registry.store import has_store, open_store
from outlinevec.registry.versions import OVERALL, champion
from outlinevec.sources.catalog import CatalogSource, has_catalog, open_catalog
from outlinevec.sources.found import Refused
from outlinevec.sources.ingest import current_refusals, present_documents
from outlinevec.workspace import Workspace
from outlinevec_flows import services
from outlinevec_flows.params import read_params


@dataclass(frozen=True)
class Champion:
    family: str
    version: int
    uri: str


@dataclass(frozen=True)
class FailingSource:
    """`last_read` is when any of it could last be read, in ISO 8601."""

    name: str
    last_read: str | None
    faults: list[str]


@dataclass(frozen=True)
class Status:
    documents: int
    quarantined: int
    champion: Champion | None
    services: dict[str, str]
    quarantine: list[Refused]
    failing: list[FailingSource]


def read_status(workspace: Workspace) -> Status:
    sources = [source.name for source in read_params(workspace).sources]
    identities: set[str] = set()
    quarantine: list[Refused] = []
    failing: list[FailingSource] = []
    if has_catalog(workspace.catalog):
        with open_catalog(workspace.catalog) as session:
            identities = {row.identity for row in present_documents(session, sources)}
            quarantine = current_refusals(session, sources)
            listed = select(CatalogSource).where(col(CatalogSource.name).in_(sources))
            for row in session.exec(listed.order_by(CatalogSource.name)):
                if row.faults:
                    when = row.last_read.isoformat(timespec="seconds") if row.last_read else None
                    failing.append(FailingSource(row.name, when, row.faults))
    if workspace.corpus.exists():
        others = identities - {item.path for item in quarantine}
        quarantine += [q for q in read_summary(workspace.corpus).quarantine if q.path in others]
    best = champion(open_store(workspace), OVERALL) if has_store(workspace) else None
    return Status(
        len(identities),
        len(quarantine),
        Champion(best.tags.get("family", ""), best.number, best.uri) if best else None,
        {name: service.url for name, service in services.running(workspace).items()},
        quarantine,
        failing,
    )
