"""Keeps a remote source's earlier documents, which its feed may no longer list."""

from collections.abc import Collection, Iterable
from datetime import UTC, datetime

from sqlmodel import Session, col, select

from outlinevec.sources.catalog import CatalogDocument, CatalogSource
from outlinevec.sources.found import Found
from outlinevec.sources.ingest import present_documents
from outlinevec.sources.manifest import Entry
from outlinevec.sources.store import RawStore
from outlinevec.sources.versions import record


def follow_rename(name: str, address: str, listed: Collection[str], session: Session) -> None:
    """Take over the pages of a source with this address that is no longer listed."""
    same = select(CatalogSource.name).filter_by(address=address)
    former = session.exec(same.where(col(CatalogSource.name).not_in(listed))).all()
    for document in present_documents(session, former):
        if document.file is None:
            document.source = name


def adopt(entries: Iterable[Entry], store: RawStore, session: Session) -> None:
    """Enter what only a manifest knows, as in a workspace restored without its catalog."""
    for entry in entries:
        if store.has(entry.content_hash) and not session.get(CatalogDocument, entry.identity):
            found = Found(entry.path, store.path(entry.content_hash).read_bytes(), entry.url)
            document, _ = record(entry.identity, entry.source, found, store, session)
            if entry.date:
                document.published = datetime.fromisoformat(entry.date).replace(tzinfo=UTC)


def keep_split_keys(entries: Iterable[Entry], session: Session) -> None:
    """So that no split moves when the catalog is made anew."""
    for entry in entries:
        is_keyed = entry.drawn_by or entry.ordered_by is not None
        if is_keyed and (document := session.get(CatalogDocument, entry.identity)):
            document.split_key = entry.drawn_by or document.split_key
            document.order_key = (
                document.order_key if entry.ordered_by is None else entry.ordered_by
            )
