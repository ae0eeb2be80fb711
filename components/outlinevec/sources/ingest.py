"""Takes a source's files or objects into the raw store and the catalog."""

import zlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import quote

from sqlmodel import Session, col, select

from outlinevec.sources.addresses import bare, is_web, public
from outlinevec.sources.catalog import CatalogDocument, CatalogLink, CatalogQuarantine
from outlinevec.sources.files import list_path
from outlinevec.sources.found import SKIPPED, Formats, Found, Pieces, Quarantined
from outlinevec.sources.manifest import Entry
from outlinevec.sources.mirror import Mirror
from outlinevec.sources.store import RawStore
from outlinevec.sources.versions import quarantined_versions, stand_ins, stated_days


@dataclass(frozen=True)
class Source:
    """`location` is a path or a URL, and `url` the address that it mirrors.

    `exclude` matches names or whole paths. `share` of the documents are taken, chosen by a hash of
    their identity. If `confirmed`, whatever this poll does not get leaves the corpus. A document
    that one of the `rivals`, the other sources, already has is left with it.
    """

    name: str
    location: Path | str = field(repr=False)
    url: str | None = None
    exclude: Sequence[str] = ()
    share: float = 1.0
    text_column: str | None = None
    confirmed: bool = False
    share_keys: Mapping[str, str] = field(default_factory=dict)
    rivals: Collection[str] = ()
    formats: Formats = field(kw_only=True, repr=False)

    def as_stored(self, session: Session) -> "Source":
        """With the keys of the documents that the catalog draws by another name."""
        keyed = select(CatalogDocument).where(col(CatalogDocument.share_key).is_not(None))
        keys = {one.identity: str(one.share_key) for one in session.exec(keyed)}
        return replace(self, share_keys=keys)

    def split(self, stream: IO[bytes], path: str) -> Pieces | None:
        return self.formats.split_wanted(stream, path, self.text_column)

    def address(self, found: Found) -> str | None:
        if found.url or self.url is None:
            return found.url
        address = f"{self.url.rstrip('/')}/{quote(found.path)}"
        return address.removesuffix("index.html") if address.endswith("/index.html") else address

    def identity(self, found: Found) -> str:
        return self.address(found) or f"{self.name}/{found.path}"

    def former_identities(self, found: Found) -> list[str]:
        """What a dump's row may be stored as, if a parameter such as `sig` is in its address."""
        if not (found.url and is_web(found.url)) or public(found.url) == found.url:
            return []
        return [bare(found.url), self.identity(replace(found, url=None))]

    def takes(self, found: Found) -> bool:
        drawn_by = self.share_keys.get(identity := self.identity(found), identity)
        return zlib.crc32(drawn_by.encode(errors="replace")) < self.share * 2**32

    def excludes(self, path: str) -> bool:
        name = PurePosixPath(path).name
        return any(fnmatchcase(name, glob) or fnmatchcase(path, glob) for glob in self.exclude)


@dataclass
class Intake:
    """`counts` has the documents by what became of them, such as new, removed or skipped.

    `faults` has the feeds that failed in a source of several, and says if documents are missing.
    """

    counts: Counter[str] = field(default_factory=Counter)
    quarantined: dict[str, Quarantined] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)


def ingest_source(
    source: Source, store: RawStore, session: Session, ignored: Collection[Path] = ()
) -> Intake:
    """Make the catalog mirror the source. One that cannot be read raises, and loses nothing."""
    source = source.as_stored(session)
    mirror = Mirror(source, present_documents(session, [source.name]), Intake(), store, session)
    if isinstance(source.location, str):
        from outlinevec.sources.s3 import list_prefix

        return mirror.update(list_prefix(source.location, source.split))
    if not source.location.exists():
        mirror.refuse("does not exist")
    if source.location.is_file() and not source.location.stat().st_size:
        mirror.refuse_emptied()
    return mirror.update(list_path(source.location, ignored, source.split))


def present_documents(session: Session, sources: Collection[str]) -> Sequence[CatalogDocument]:
    listed = col(CatalogDocument.source).in_(sources)
    return session.exec(select(CatalogDocument).where(listed, col(CatalogDocument.present))).all()


def current_entries(session: Session, sources: Collection[str]) -> list[Entry]:
    """The documents that the named sources hold now, less the versions in quarantine."""
    standing, stated = stand_ins(session), stated_days(session)

    def entry(row: CatalogDocument, content_hash: str) -> Entry:
        day = row.published or stated.get((row.identity, content_hash))
        date = day.date().isoformat() if day else None
        keys = row.split_key, None if row.order_key == (date or "") else row.order_key
        return Entry(row.identity, content_hash, row.source, row.path, row.url, date, *keys)

    return [
        entry(row, content_hash)
        for row in present_documents(session, sources)
        if (content_hash := standing.get(row.identity, row.content_hash))
    ]


def refused_files(
    session: Session, sources: Collection[str], *, skipped: bool
) -> list[Quarantined]:
    """Either the files that are no documents, or those that could not be taken."""
    rows = session.exec(select(CatalogQuarantine).where(col(CatalogQuarantine.source).in_(sources)))
    return [
        Quarantined(f"{row.source}/{row.path}", row.reason, row.detail)
        for row in rows
        if (row.reason == SKIPPED) == skipped
    ]


def current_quarantine(session: Session, sources: Collection[str]) -> list[Quarantined]:
    """Screened-out versions, and what the latest ingest could not take, led by its source."""
    failed = col(CatalogLink.reason).is_not(None) & (col(CatalogLink.parent) != "")
    pages = select(CatalogLink).filter_by(is_listing=False).order_by(CatalogLink.url)
    return [
        *(
            Quarantined(row.identity, row.quarantine_reason or "", row.quarantine_detail or "")
            for row in quarantined_versions(session, sources)
        ),
        *refused_files(session, sources, skipped=False),
        *(
            Quarantined(row.url, row.reason or "", row.detail or "")
            for row in session.exec(pages.where(failed, col(CatalogLink.source).in_(sources)))
        ),
    ]
