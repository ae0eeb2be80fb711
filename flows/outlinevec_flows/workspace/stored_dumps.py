"""The upgrade of a workspace that follows a dump, such as a STIX bundle, by its address."""

from sqlmodel import col, select

from outlinevec.sources.catalog import CatalogLink, has_catalog
from outlinevec.workspace import Workspace
from outlinevec_flows.updates import intake


def fetch_dumps_again(workspace: Workspace) -> list[str]:
    """Its server would call it unchanged, though it now gives other documents."""
    if has_catalog(workspace.catalog):
        with intake.locked_catalog(workspace) as session:
            holders = select(CatalogLink.parent).where(col(CatalogLink.url).contains("#"))
            for link in session.exec(select(CatalogLink).where(col(CatalogLink.key).in_(holders))):
                link.etag = link.modified = None
    return []
