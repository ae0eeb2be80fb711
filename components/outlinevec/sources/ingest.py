"""Takes a source's files or objects into the raw store and the catalog."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial
from itertools import chain, pairwise
from pathlib import Path, PurePosixPath
from typing import NoReturn
from urllib.parse import quote

from sqlmodel import Session, col, select

from outlinevec.errors import OutlinevecError, UnreadableDocument
from outlinevec.sources import missing, wanted
from outlinevec.sources.addresses import bare, is_web, public
from outlinevec.sources.catalog import CatalogDocument, CatalogFile, CatalogLink, CatalogQuarantine
from outlinevec.sources.damage import Earlier, crash_as_unreadable
from outlinevec.sources.dates import day_in_path
from outlinevec.sources.files import list_path
from outlinevec.sources.forgotten import Forgotten
from outlinevec.sources.found import SKIPPED, Found, Quarantined, Stored
from outlinevec.sources.manifest import Entry, first_identity
from outlinevec.sources.pages import stated_day
from outlinevec.sources.store import RawStore
from outlinevec.sources.versions import quarantined_versions, record, rename, stand_ins

_FILES_PER_COMMIT = 200
_EDITION = 3  # of what a file gives: its documents and their dates. A new one reads all again.
# The same file may fare better next time.
_PASSING_FAULTS = ("unreadable", "damaged archive", "repeated name", "crashed")


@dataclass(frozen=True)
class Source:
    """`location` is a path or a URL, and `url` the address that it mirrors.

    `exclude` matches names or whole paths. `share` of the documents are taken, chosen by a hash of
    their identity. If `confirmed`, whatever this poll does not get leaves the corpus.
    """

    name: str
    location: Path | str = field(repr=False)
    url: str | None = None
    exclude: Sequence[str] = ()
    share: float = 1.0
    text_column: str | None = None
    confirmed: bool = False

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
        drawn_by = first_identity(self.identity(found), found.path)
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
    split = partial(wanted.wanted_documents, column=source.text_column)
    mirror = _Mirror(source, store, session)
    if isinstance(source.location, str):
        from outlinevec.sources.s3 import list_prefix

        return mirror.update(list_prefix(source.location, split))
    if not source.location.exists():
        mirror.refuse("does not exist")
    if source.location.is_file() and not source.location.stat().st_size:
        mirror.refuse_emptied()
    return mirror.update(list_path(source.location, ignored, split))


class _Mirror:
    def __init__(self, source: Source, store: RawStore, session: Session) -> None:
        self.source, self.store, self.session = source, store, session
        self.intake, self.forgotten = Intake(), Forgotten(session)
        self.seen: set[str] = set()
        self.arrived: set[str] = set()  # the hashes of new documents
        self.earlier: list[CatalogDocument] = []
        self.documents: defaultdict[str | None, list[CatalogDocument]] = defaultdict(list)
        for document in present_documents(session, [source.name]):
            whole = source.identity(Found(document.path, b""))
            if whole != document.identity == first_identity(whole, document.path):
                document = rename(document, whole, session)
            self.earlier.append(document)
            self.documents[document.file].append(document)
        self.quarantine: defaultdict[str | None, list[Quarantined]] = defaultdict(list)
        self.old_quarantine = session.exec(
            select(CatalogQuarantine).filter_by(source=source.name)
        ).all()
        for row in self.old_quarantine:
            self.quarantine[row.file].append(Quarantined(row.path, row.reason, row.detail))

    def refuse(self, fault: str) -> NoReturn:
        for document in self.earlier:
            document.missing = True
        raise OutlinevecError(f"{self.source.location} {fault}")

    def refuse_emptied(self) -> None:
        """An unmounted share is an empty folder, and a failed export an empty file."""
        if self.earlier and not self.source.confirmed:
            remedy = missing.remedy(self.source.name)
            self.refuse(f"is empty, though it had {len(self.earlier)} documents ({remedy})")

    def update(self, files: Iterable[Stored]) -> Intake:
        source, session, intake = self.source, self.session, self.intake
        rows = session.exec(select(CatalogFile).filter_by(source=source.name))
        known = {row.path: row for row in rows}
        chosen = [source.url, [*source.exclude], source.share, source.text_column, _EDITION]
        settings = zlib.crc32(ascii(chosen).encode())
        listed: set[str] = set()
        refused: dict[str, tuple[str, Quarantined]] = {}  # by path, each with its file
        stamped: list[CatalogFile] = []  # kept back with their quarantine, which they vouch for
        for count, stored in enumerate(files, start=1):
            listed.add(stored.path)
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
                if self._is_settled(stored, quarantined):
                    taken = len(self.seen) - before
                    row = CatalogFile(
                        source=source.name, path=stored.path, stamp=stamp, documents=taken
                    )
                    (stamped.append if quarantined or self.quarantine[row.path] else session.add)(
                        row
                    )
                if count % _FILES_PER_COMMIT == 0:
                    session.commit()
            refused |= {item.path: (stored.path, item) for item in quarantined}
        intake.quarantined = {p: item for p, (_, item) in refused.items() if item.reason != SKIPPED}
        intake.counts += Counter(skipped=len(refused) - len(intake.quarantined))
        if not self.seen and (whole := intake.quarantined.get("")):
            self.refuse(f"cannot be read: {whole.reason}: {whole.detail}")
        if not intake.counts and not intake.quarantined:
            self.refuse_emptied()
            if not listed and isinstance(source.location, str) and not self.earlier:
                self.refuse("holds no objects")

        for gone in (*known.values(), *self.old_quarantine):
            session.delete(gone)
        session.flush()
        session.add_all(stamped)
        session.add_all(
            CatalogQuarantine(source=source.name, file=file, **vars(item))
            for file, item in refused.values()
        )
        self._remove_unseen(listed, [item for _, item in refused.values()])
        return intake

    def _keep(self, file: CatalogFile) -> bool:
        """Keep what the file gave before, if all of that is still there and whole."""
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

    def _is_settled(self, stored: Stored, quarantined: Iterable[Quarantined]) -> bool:
        """Whether reading the same file again would change nothing."""
        passing = any(item.reason in _PASSING_FAULTS for item in quarantined)
        whole = all(document.identity in self.seen for document in self.documents[stored.path])
        return bool(stored.stamp) and whole and not passing

    def _read(self, stored: Stored) -> list[Quarantined]:
        if unwanted := wanted.by_name(stored.path):
            return [unwanted]
        earlier = Earlier(stored.path, self.documents[stored.path], self.store)
        quarantined: list[Quarantined] = []
        with _no_crash(stored.path, quarantined):
            for item, following in pairwise(chain(stored.read(), [None])):
                assert item
                with _no_crash(item.path, quarantined):
                    if not self.source.confirmed:
                        cut = None if following else earlier.cut_at(item, self.seen)
                        item = earlier.damage(item) or cut or item
                    quarantined += self._take(item, stored.path, earlier)
        return quarantined

    def _take(self, item: Found | Quarantined, file: str, earlier: Earlier) -> list[Quarantined]:
        source = self.source
        if source.excludes(item.path) or (isinstance(item, Found) and not source.takes(item)):
            self.intake.counts["excluded"] += 1
            return []
        if isinstance(item, Quarantined):
            return [item]
        identity, former = source.identity(item), source.former_identities(item)
        if (before := earlier.documents.get(item.path)) and before.identity in former:
            identity = before.identity
        if self.forgotten.has([identity, *former], item.content):
            self.intake.counts["forgotten"] += 1
            return []
        if identity in self.seen:
            return [Quarantined(item.path, "repeated name", "the first is kept")]
        found = replace(item, url=source.address(item))
        day = item.published or stated_day(item.content) or day_in_path(item.path)
        document, outcome = record(identity, source.name, found, self.store, self.session)
        document.file, document.published = file, day
        self.seen.add(identity)
        if outcome == "new":
            self.arrived.add(document.content_hash)
            document.missing = False
        self.intake.counts[outcome] += 1
        return []

    def _remove_unseen(self, listed: Collection[str], refused: Sequence[Quarantined]) -> None:
        source = self.source
        unwanted = {item.path for item in refused if item.reason == SKIPPED}

        def is_meant(one: CatalogDocument) -> bool:
            """It was moved, or the source's settings or our own rules leave it out."""
            places = filter(None, (one.path, one.file))
            left_out = any(place in unwanted or source.excludes(place) for place in places)
            taken = source.takes(Found(one.path, b"", one.url))
            return left_out or not taken or one.content_hash in self.arrived

        unseen = [one for one in self.earlier if one.identity not in self.seen]
        lost = [] if source.confirmed else [one for one in unseen if not is_meant(one)]
        kept = missing.to_keep(lost, self.earlier, listed, self.intake.quarantined.values())
        for document in self.earlier:
            document.missing = document.identity in kept
        for document in unseen:
            document.present = document.missing
        self.intake.counts += Counter(removed=len(unseen) - len(kept), missing=len(kept))
        if kept:
            self.intake.faults.append(missing.waiting_line(source.name, len(kept)))


@contextmanager
def _no_crash(path: str, quarantined: list[Quarantined]) -> Iterator[None]:
    try:
        with crash_as_unreadable():
            yield
    except UnreadableDocument as error:
        quarantined.append(Quarantined(path, error.reason, error.detail))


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
