"""The upgrade of a workspace in which a mirror's `ioc-index.html` is known as `ioc-`."""

from dataclasses import replace

from sqlmodel import Session, col, select

from outlinevec.sources import versions
from outlinevec.sources.catalog import CatalogDocument, has_catalog
from outlinevec.sources.manifest import read_manifest, write_manifest
from outlinevec.workspace import Workspace
from outlinevec_flows.updates.intake import locked_catalog


def complete_identities(workspace: Workspace) -> list[str]:
    """Each keeps its versions, and the key that the catalog's own migration gave it."""
    if not has_catalog(workspace.catalog):
        return []
    with locked_catalog(workspace) as session:
        keyed = select(CatalogDocument).where(col(CatalogDocument.split_key).is_not(None))
        cut = [one for one in session.exec(keyed) if one.identity == one.split_key]
        renamed = sum(_complete(document, session) for document in cut)
        session.commit()
        known = {name: one for one in session.exec(keyed) for name in (one.split_key, one.identity)}
        if known and workspace.manifest.exists():
            entries = [
                replace(entry, identity=one.identity, url=one.url, drawn_by=one.split_key)
                if (one := known.get(entry.identity)) and one.path == entry.path
                else entry
                for entry in read_manifest(workspace.manifest)
            ]
            write_manifest(workspace.manifest, entries)
    return [f"identities that lacked their `index.html` are whole ({renamed})"] if renamed else []


def _complete(document: CatalogDocument, session: Session) -> bool:
    whole = f"{document.identity}index.html"
    if session.get(CatalogDocument, whole):  # another source has that page
        return False
    session.add(CatalogDocument(**{**document.model_dump(), "identity": whole, "url": whole}))
    session.flush()
    for version in versions.of(session, [document.identity]):
        version.identity = whole
    session.flush()
    session.delete(document)
    return True
