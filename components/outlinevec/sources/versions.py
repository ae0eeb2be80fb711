"""Records a document's versions, and tells which stands while others are in quarantine."""

from collections.abc import Collection
from datetime import UTC, datetime

from sqlmodel import Session, and_, col, select

from outlinevec.sources.catalog import CatalogDocument, CatalogVersion
from outlinevec.sources.found import Found, Quarantined
from outlinevec.sources.pages import as_utf8, media_type
from outlinevec.sources.store import RawStore

_QUARANTINED = col(CatalogVersion.quarantine_reason).is_not(None)


def record(
    identity: str, source: str, found: Found, store: RawStore, session: Session
) -> tuple[CatalogDocument, str]:
    """Make `found` the document's latest version. Says "new", "changed" or "unchanged"."""
    content = found.content
    if found.content_type:
        content = as_utf8(content, media_type(found.content_type)[1])
    content_hash, now = store.put(content), datetime.now(UTC)
    document, version = session.get(CatalogDocument, identity), None
    if document is None:
        document = CatalogDocument(identity=identity, source=source, path="", content_hash="")
        session.add(document)
        outcome = "new"
    else:
        version = session.get(CatalogVersion, (identity, content_hash))
        outcome = "unchanged" if document.content_hash == content_hash else "changed"
        outcome = outcome if document.present else "new"
    document.source, document.path, document.url = source, found.path, found.url
    document.content_hash, document.present = content_hash, True
    if version is None:
        session.flush()  # the version refers to it
        session.add(
            CatalogVersion(
                identity=identity,
                content_hash=content_hash,
                size=len(content),
                first_seen=now,
                content_type=found.content_type,
                served_hash=None if content == found.content else store.put(found.content),
            )
        )
    elif outcome != "unchanged":
        version.returned = now
    return document, outcome


def rename(document: CatalogDocument, identity: str, session: Session) -> CatalogDocument:
    """Its versions go with it, and so do their quarantines."""
    if session.get(CatalogDocument, identity):  # another source has that page
        return document
    session.add(renamed := CatalogDocument(**{**document.model_dump(), "identity": identity}))
    session.flush()
    for version in session.exec(select(CatalogVersion).filter_by(identity=document.identity)):
        version.identity = identity
    session.flush()
    session.delete(document)
    return renamed


def stand_ins(session: Session) -> dict[str, str | None]:
    """For each document whose latest version is quarantined, the newest that is not, if any."""
    latest = and_(
        CatalogVersion.identity == CatalogDocument.identity,
        CatalogVersion.content_hash == CatalogDocument.content_hash,
    )
    waiting = select(CatalogDocument.identity).join(CatalogVersion, latest).where(_QUARANTINED)
    standing: dict[str, str | None] = dict.fromkeys(session.exec(waiting))
    others = select(CatalogVersion).where(col(CatalogVersion.identity).in_(waiting), ~_QUARANTINED)
    for version in sorted(session.exec(others), key=lambda one: one.returned or one.first_seen):
        standing[version.identity] = version.content_hash
    return standing


def quarantine_version(session: Session, content_hash: str, verdict: Quarantined) -> None:
    version = session.get_one(CatalogVersion, (verdict.path, content_hash))
    version.quarantine_reason, version.quarantine_detail = verdict.reason, verdict.detail
    version.released = None


def quarantined_versions(session: Session, sources: Collection[str]) -> list[CatalogVersion]:
    """The latest version of each document in these sources, where it is quarantined."""
    query = select(CatalogVersion).join(CatalogDocument).order_by(CatalogVersion.identity)
    return list(
        session.exec(
            query.where(
                _QUARANTINED,
                CatalogVersion.content_hash == CatalogDocument.content_hash,
                col(CatalogDocument.present),
                col(CatalogDocument.source).in_(sources),
            )
        )
    )


def release_version(version: CatalogVersion) -> None:
    version.quarantine_reason = version.quarantine_detail = None
    version.released = datetime.now(UTC)


def released_hashes(session: Session) -> set[str]:
    released = col(CatalogVersion.released).is_not(None)
    return set(session.exec(select(CatalogVersion.content_hash).where(released)))
