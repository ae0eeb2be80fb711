"""Takes a source's files or objects into the raw store and the catalog."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from sqlmodel import Session, col, select

from outlinevec.errors import OutlinevecError
from outlinevec.sources.catalog import CatalogDocument, CatalogFile, CatalogLink, CatalogQuarantine
from outlinevec.sources.dates import day_in_path
from outlinevec.sources.dumps import read_collection
from outlinevec.sources.files import list_path
from outlinevec.sources.forgotten import Forgotten
from outlinevec.sources.found import Found, Quarantined, Stored
from outlinevec.sources.manifest import Entry, first_identity
from outlinevec.sources.pages import stated_day
from outlinevec.sources.store import RawStore
from outlinevec.sources.versions import quarantined_versions, record, rename, stand_ins

_FILES_PER_COMMIT = 200
_EDITION = 3  # of what a file gives: its documents and their dates. A new one reads all again.
# The same file may fare better next time.
_PASSING_FAULTS = ("unreadable", "damaged archive", "repeated name")


@dataclass(frozen=True)
class Source:
    """`location` is a path or a URL, and `url` the address that it mirrors.

    `exclude` matches names or whole paths. `share` of the documents are taken, chosen by a hash of
    their identity.
    """

    name: str
    location: Path | str = field(repr=False)
    url: str | None = None
    exclude: Sequence[str] = ()
    share: float = 1.0
    text_column: str | None = None

    def address(self, found: Found) -> str | None:
        if found.url or self.url is None:
            return found.url
        address = f"{self.url.rstrip('/')}/{quote(found.path)}"
        return address.removesuffix("index.html") if address.endswith("/index.html") else address

    def identity(self, found: Found) -> str:
        return self.address(found) or f"{self.name}/{found.path}"

    def takes(self, found: Found) -> bool:
        drawn_by = first_identity(self.identity(found), found.path)
        return zlib.crc32(drawn_by.encode(errors="replace")) < self.share * 2**32

    def excludes(self, path: str) -> bool:
        name = PurePosixPath(path).name
        return any(fnmatchcase(name, glob) or fnmatchcase(path, glob) for glob in self.exclude)


@dataclass
class Intake:
    """`counts` has new, changed, unchanged, removed, excluded, forgotten and waiting documents.

    `faults` has the feeds that failed in a source of several.
    """

    counts: Counter[str] = field(default_factory=Counter)
    quarantined: dict[str, Quarantined] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)


def ingest_source(
    source: Source, store: RawStore, session: Session, ignored: Collection[Path] = ()
) -> Intake:
    """Make the catalog mirror the source. One that cannot be read raises, and loses nothing."""
    split = partial(read_collection, column=source.text_column)
    if isinstance(source.location, Path):
        files = list_path(source.location, ignored, split)
        if source.location.is_file() and not source.location.stat().st_size:
            _refuse_emptied(source, session)
    else:
        from outlinevec.sources.s3 import list_prefix

        files = list_prefix(source.location, split)
    return _Mirror(source, store, session).update(files)


def _refuse_emptied(source: Source, session: Session) -> None:
    """An unmounted share is an empty folder, and a failed export an empty file."""
    if count := len(present_documents(session, [source.name])):
        raise OutlinevecError(
            f"{source.location} is empty, though it had {count} documents (if that is meant, "
            "`outlinevec forget` them, or remove the source)"
        )


class _Mirror:
    def __init__(self, source: Source, store: RawStore, session: Session) -> None:
        self.source, self.store, self.session = source, store, session
        self.intake, self.forgotten = Intake(), Forgotten(session)
        self.seen: set[str] = set()
        self.documents: defaultdict[str | None, list[CatalogDocument]] = defaultdict(list)
        for document in present_documents(session, [source.name]):
            whole = source.identity(Found(document.path, b""))
            if whole != document.identity == first_identity(whole, document.path):
                document = rename(document, whole, session)
            self.documents[document.file].append(document)
        self.quarantine: defaultdict[str | None, list[Quarantined]] = defaultdict(list)
        self.old_quarantine = session.exec(
            select(CatalogQuarantine).filter_by(source=source.name)
        ).all()
        for row in self.old_quarantine:
            self.quarantine[row.file].append(Quarantined(row.path, row.reason, row.detail))

    def update(self, files: Iterable[Stored]) -> Intake:
        source, session, intake = self.source, self.session, self.intake
        rows = session.exec(select(CatalogFile).filter_by(source=source.name))
        known = {row.path: row for row in rows}
        chosen = [source.url, [*source.exclude], source.share, source.text_column, _EDITION]
        settings = zlib.crc32(ascii(chosen).encode())
        file_of: dict[str, str] = {}
        stamped: list[CatalogFile] = []  # kept back with their quarantine, which they vouch for
        for count, stored in enumerate(files, start=1):
            if stored.path and source.excludes(stored.path):
                intake.counts["excluded"] += 1
                continue
            stamp, row = f"{stored.stamp} {settings}", known.pop(stored.path, None)
            if row and row.stamp == stamp and self._keep(row):
                quarantined = self.quarantine[stored.path]
            else:
                if row:
                    session.delete(row)
                    session.flush()
                before = len(self.seen)
                quarantined = self._read(stored)
                if stored.stamp and not any(item.reason in _PASSING_FAULTS for item in quarantined):
                    taken = len(self.seen) - before
                    row = CatalogFile(
                        source=source.name, path=stored.path, stamp=stamp, documents=taken
                    )
                    (stamped.append if quarantined or self.quarantine[row.path] else session.add)(
                        row
                    )
                if count % _FILES_PER_COMMIT == 0:
                    session.commit()
            intake.quarantined |= {item.path: item for item in quarantined}
            file_of |= {item.path: stored.path for item in quarantined}
        if not self.seen and (whole := intake.quarantined.get("")):
            raise OutlinevecError(f"{source.location}: {whole.reason}: {whole.detail}")
        if not intake.counts and not intake.quarantined:
            _refuse_emptied(source, session)

        for gone in (*known.values(), *self.old_quarantine):
            session.delete(gone)
        session.flush()
        session.add_all(stamped)
        session.add_all(
            CatalogQuarantine(source=source.name, file=file_of[path], **vars(item))
            for path, item in intake.quarantined.items()
        )
        self._remove_unseen()
        return intake

    def _keep(self, file: CatalogFile) -> bool:
        """Keep what the file gave before, if all of that is still there."""
        kept = [
            document.identity
            for document in self.documents[file.path]
            if document.file == file.path and self.store.has(document.content_hash)
        ]
        if len(kept) != file.documents:
            return False
        self.seen.update(kept)
        self.intake.counts += Counter(unchanged=len(kept))
        return True

    def _read(self, stored: Stored) -> list[Quarantined]:
        source, quarantined = self.source, []
        for item in stored.read():
            if source.excludes(item.path) or (isinstance(item, Found) and not source.takes(item)):
                self.intake.counts["excluded"] += 1
            elif isinstance(item, Quarantined):
                quarantined.append(item)
            elif self.forgotten.has([identity := source.identity(item)], item.content):
                self.intake.counts["forgotten"] += 1
            elif identity in self.seen:
                quarantined.append(Quarantined(item.path, "repeated name", "the first is kept"))
            else:
                self.seen.add(identity)
                found = replace(item, url=source.address(item))
                document, outcome = record(identity, source.name, found, self.store, self.session)
                day = item.published or stated_day(item.content) or day_in_path(item.path)
                document.file, document.published = stored.path, day
                self.intake.counts[outcome] += 1
        return quarantined

    def _remove_unseen(self) -> None:
        """A document that could not be read this time has not been removed."""
        for documents in self.documents.values():
            for document in documents:
                if document.identity in self.seen:
                    continue
                places = ("", document.path, *map(str, Path(document.path).parents))
                if not any(place in self.intake.quarantined for place in places):
                    document.present = False
                    self.intake.counts["removed"] += 1


def present_documents(session: Session, sources: Collection[str]) -> Sequence[CatalogDocument]:
    listed = col(CatalogDocument.source).in_(sources)
    return session.exec(select(CatalogDocument).where(listed, col(CatalogDocument.present))).all()


def current_entries(session: Session, sources: Collection[str]) -> list[Entry]:
    """The documents that the named sources hold now, less the versions in quarantine."""
    standing = stand_ins(session)
    return [
        Entry(
            row.identity,
            content_hash,
            row.source,
            row.path,
            row.url,
            row.published.date().isoformat() if row.published else None,
        )
        for row in present_documents(session, sources)
        if (content_hash := standing.get(row.identity, row.content_hash))
    ]


def current_quarantine(session: Session, sources: Collection[str]) -> list[Quarantined]:
    """Screened-out versions, and what the latest ingest could not take, led by its source."""
    files = session.exec(
        select(CatalogQuarantine).where(col(CatalogQuarantine.source).in_(sources))
    )
    failed = col(CatalogLink.reason).is_not(None) & (col(CatalogLink.parent) != "")
    pages = select(CatalogLink).filter_by(is_listing=False).order_by(CatalogLink.url)
    return [
        *(
            Quarantined(row.identity, row.quarantine_reason or "", row.quarantine_detail or "")
            for row in quarantined_versions(session, sources)
        ),
        *(Quarantined(f"{row.source}/{row.path}", row.reason, row.detail) for row in files),
        *(
            Quarantined(row.url, row.reason or "", row.detail or "")
            for row in session.exec(pages.where(failed, col(CatalogLink.source).in_(sources)))
        ),
    ]
