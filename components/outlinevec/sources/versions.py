"""Records a document's versions, and tells which stands while others are in quarantine."""

from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime

from sqlmodel import Session, and_, col, select

from outlinevec import tlp
from outlinevec.decoding import as_utf8
from outlinevec.limits import PASSING_REASONS
from outlinevec.sources.catalog import CatalogDocument, CatalogLink, CatalogVersion
from outlinevec.sources.found import Found, Quarantined
from outlinevec.sources.pages import media_type
from outlinevec.sources.store import RawStore

_QUARANTINED = col(CatalogVersion.quarantine_reason).is_not(None)
_WITHHELD = col(CatalogVersion.quarantine_reason) == tlp.RED
_LATEST = and_(
    CatalogVersion.identity == CatalogDocument.identity,
    CatalogVersion.content_hash == CatalogDocument.content_hash,
)
UNRELEASABLE = (tlp.RED, *PASSING_REASONS)
"""The reasons of a version that is marked TLP:RED, or whose marking could not be read yet."""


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


def stand_ins(session: Session) -> dict[str, str | None]:
    """For each document whose latest version is quarantined, the newest that is not, if any.

    None from before a version that is marked TLP:RED stands in, since they share their text.
    """
    waiting = select(CatalogDocument.identity).join(CatalogVersion, _LATEST).where(_QUARANTINED)
    standing: dict[str, str | None] = dict.fromkeys(session.exec(waiting))
    others = select(CatalogVersion).where(col(CatalogVersion.identity).in_(waiting))
    for version in sorted(session.exec(others), key=lambda one: one.returned or one.first_seen):
        if version.quarantine_reason is None:
            standing[version.identity] = version.content_hash
        elif version.quarantine_reason == tlp.RED:
            standing[version.identity] = None
    return standing


def stated_days(session: Session) -> dict[tuple[str, str], datetime | None]:
    """By identity and hash, for each version whose date has been looked for."""
    query = select(CatalogVersion.identity, CatalogVersion.content_hash, CatalogVersion.stated)
    rows = session.exec(query.where(col(CatalogVersion.dated)))
    return {(identity, content_hash): day for identity, content_hash, day in rows}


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


def uncleared(session: Session) -> Sequence[tuple[CatalogVersion, CatalogDocument]]:
    """The versions whose marking has yet to be read."""
    query = select(CatalogVersion, CatalogDocument).join(CatalogDocument)
    unjudged = ~col(CatalogVersion.cleared) & (~_QUARANTINED | ~_WITHHELD)
    return session.exec(query.where(unjudged).order_by(CatalogVersion.identity)).all()


def spread_withholding(session: Session, detail: str) -> None:
    """To the same bytes under any other name, and to a feed's own copy of the post."""
    red = select(CatalogVersion.content_hash).where(_WITHHELD)
    for version in session.exec(
        select(CatalogVersion).where(col(CatalogVersion.content_hash).in_(red))
    ):
        version.quarantine_reason, version.quarantine_detail = tlp.RED, detail
    documents = select(CatalogDocument.identity).join(CatalogVersion, _LATEST).where(_WITHHELD)
    for link in session.exec(select(CatalogLink).where(col(CatalogLink.identity).in_(documents))):
        link.content = None


def unadmitted(session: Session) -> Sequence[CatalogVersion]:
    barred = col(CatalogVersion.quarantine_reason).in_(UNRELEASABLE)
    return session.exec(select(CatalogVersion).where(barred)).all()


def withheld(session: Session) -> Sequence[CatalogVersion]:
    return session.exec(select(CatalogVersion).where(_WITHHELD)).all()


def withheld_documents(session: Session) -> set[str]:
    """Those whose latest version is withheld."""
    query = select(CatalogDocument.identity).join(CatalogVersion, _LATEST)
    return set(session.exec(query.where(_WITHHELD)))


def of(session: Session, identities: Iterable[str]) -> list[CatalogVersion]:
    query = select(CatalogVersion)
    return [one for name in identities for one in session.exec(query.filter_by(identity=name))]


def hashes(listed: Iterable[CatalogVersion]) -> set[str]:
    return {digest for one in listed for digest in (one.content_hash, one.served_hash) if digest}


def clearances(session: Session) -> dict[str, bool]:
    """Every stored hash, and whether its marking is known not to be TLP:RED."""
    query = select(CatalogVersion.content_hash, CatalogVersion.served_hash, CatalogVersion.cleared)
    rows = session.exec(query.order_by(col(CatalogVersion.cleared)))
    return {digest: cleared for *digests, cleared in rows for digest in digests if digest}


def in_use(session: Session) -> set[str]:
    """The hashes of the latest versions that are not quarantined."""
    query = select(CatalogVersion.content_hash).join(CatalogDocument, _LATEST)
    return set(session.exec(query.where(~_QUARANTINED, col(CatalogDocument.present))))
