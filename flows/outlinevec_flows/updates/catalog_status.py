"""How many documents the sources have given, and what could not be taken in."""

from dataclasses import dataclass
from pathlib import Path

from sqlmodel import col, select

from outlinevec.corpus.shards import read_summary
from outlinevec.errors import OutlinevecError
from outlinevec.sources.catalog import REBUILD, CatalogSource, has_catalog, open_catalog
from outlinevec.sources.found import Quarantined
from outlinevec.sources.ingest import current_quarantine, present_documents
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params


@dataclass(frozen=True)
class FailingSource:
    """`last_read` is when any of it could last be read, in ISO 8601."""

    name: str
    last_read: str | None
    faults: list[str]


@dataclass(frozen=True)
class CatalogStatus:
    documents: int
    quarantine: list[Quarantined]
    failing: list[FailingSource]
    notices: list[str]  # of the documents that were read only in part


def _is_empty(path: Path) -> bool:
    """SQLite would take it for a new catalog, with no documents."""
    return path.exists() and not path.stat().st_size


def read_catalog(workspace: Workspace, params: Params) -> CatalogStatus:
    sources = [source.name for source in params.sources]
    identities: set[str] = set()
    quarantine: list[Quarantined] = []
    failing: list[FailingSource] = []
    place = workspace.catalog
    if isinstance(place, Path) and workspace.manifest.exists() and _is_empty(place):
        raise OutlinevecError(f"{place} is damaged (it is empty); {REBUILD}")
    if has_catalog(place):
        with open_catalog(workspace.catalog) as session:
            identities = {row.identity for row in present_documents(session, sources)}
            quarantine = current_quarantine(session, sources)
            listed = select(CatalogSource).where(col(CatalogSource.name).in_(sources))
            for row in session.exec(listed.order_by(CatalogSource.name)):
                if row.faults:
                    when = row.last_read.isoformat(timespec="seconds") if row.last_read else None
                    failing.append(FailingSource(row.name, when, row.faults))
    notices = []
    if workspace.corpus.exists():
        summary, others = read_summary(workspace.corpus), identities - {q.path for q in quarantine}
        quarantine += [item for item in summary.quarantine if item.path in others]
        notices = [
            f"{n} was read without its {parts}"
            for n, parts in summary.unread.items()
            if n in others
        ]
    return CatalogStatus(len(identities), quarantine, failing, notices)
