"""What the latest poll did not take in, apart from the quarantine."""

from dataclasses import dataclass, field

from sqlmodel import col, select

from outlinevec.sources.catalog import CatalogDocument, CatalogQuarantine, has_catalog, open_catalog
from outlinevec.sources.found import LINK_OUT, SKIPPED, Quarantined
from outlinevec.sources.ingest import refused_files
from outlinevec.sources.missing import missing_documents
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params

_NAMED = 10


@dataclass(frozen=True)
class LeftOut:
    """`missing` documents stay in the corpus, and `skipped` files are no documents."""

    missing: list[str] = field(default_factory=list)
    skipped: list[Quarantined] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def read_left_out(workspace: Workspace, params: Params) -> LeftOut:
    if not has_catalog(workspace.catalog):
        return LeftOut()
    names = [source.name for source in params.sources]
    stored = select(CatalogDocument.identity).where(
        col(CatalogQuarantine.source).in_(names),
        col(CatalogQuarantine.reason).in_([SKIPPED, LINK_OUT]),
        CatalogDocument.source == CatalogQuarantine.source,
    )
    with open_catalog(workspace.catalog) as session:
        missing = [document.identity for document in missing_documents(session, names)]
        skipped = refused_files(session, names, skipped=True)
        copied = {
            identity
            for place in (CatalogDocument.path, CatalogDocument.file)
            for identity in session.exec(stored.where(place == CatalogQuarantine.path))
        }
    notice = (
        f"copies are still stored of files that are no documents or lie outside their source "
        f"({len(copied)}); `outlinevec forget` deletes them: {' '.join(sorted(copied)[:_NAMED])}"
    )
    return LeftOut(missing, skipped, [notice] if copied else [])
