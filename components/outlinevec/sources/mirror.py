"""One poll of a source of files: what is read again, what is kept, and what leaves."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, pairwise
from typing import TYPE_CHECKING, NoReturn

from sqlmodel import Session, select

from outlinevec import tlp
from outlinevec.errors import OutlinevecError, UnreadableDocument
from outlinevec.sources import missing
from outlinevec.sources.catalog import CatalogDocument, CatalogFile, CatalogQuarantine
from outlinevec.sources.damage import Earlier, crash_as_unreadable
from outlinevec.sources.forgotten import Forgotten
from outlinevec.sources.found import SKIPPED, Found, Quarantined, Stored
from outlinevec.sources.store import RawStore
from outlinevec.sources.versions import record

if TYPE_CHECKING:
    from outlinevec.sources.ingest import Intake, Source

_FILES_PER_COMMIT = 200
_EDITION = 4  # of what a file gives: its documents and their dates. A new one reads all again.
# The same file may fare better next time.
_PASSING_FAULTS = ("unreadable", "damaged archive", "repeated name", "crashed")


class Mirror:
    def __init__(
        self,
        source: "Source",
        present: Iterable[CatalogDocument],
        intake: "Intake",
        store: RawStore,
        session: Session,
    ) -> None:
        self.source, self.store, self.session = source, store, session
        self.intake, self.forgotten = intake, Forgotten(session)
        self.seen: set[str] = set()
        self.arrived: set[str] = set()  # the hashes of new documents
        self.replaced: set[str] = set()  # the paths of documents that others have taken over
        self.earlier = list(present)
        self.documents: defaultdict[str | None, list[CatalogDocument]] = defaultdict(list)
        for document in self.earlier:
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

    def update(self, files: Iterable[Stored]) -> "Intake":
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
        if unwanted := self.source.formats.unwanted_by_name(stored.path):
            return [unwanted]
        earlier = Earlier(stored.path, self.documents[stored.path], self.store, self.source.formats)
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
        kept = item.less(lambda path: self.forgotten.has([source.identity(Found(path, b""))]))
        if kept is None or self.forgotten.has([identity, *former], item.content):
            self.intake.counts["forgotten"] += 1
            return []
        if identity in self.seen:
            return [Quarantined(item.path, "repeated name", "the first is kept")]
        found = replace(kept, url=source.address(item))
        if found.url and (rival := self._rival_with(identity, item)):
            return [Quarantined(item.path, "repeated name", f"source {rival} has its address")]
        document, outcome = record(identity, source.name, found, self.store, self.session)
        document.file, document.published = file, item.published
        self.seen.add(identity)
        self.replaced.update(item.replaces)
        if outcome == "new":
            if item.renamed and (renamed := earlier.documents.get(item.renamed)):
                document.split_key = renamed.split_key or renamed.identity
            self.arrived.add(document.content_hash)
            document.missing = False
        self.intake.counts[outcome] += 1
        return []

    def _rival_with(self, identity: str, item: Found) -> str | None:
        """The source that keeps this address. A copy that may be marked TLP:RED takes it over."""
        held = self.session.get(CatalogDocument, identity) if self.source.rivals else None
        if not (held and held.present and held.file is not None and not held.missing):
            return None
        if held.source not in self.source.rivals:
            return None
        stored = self.store.path(held.content_hash)
        is_red = tlp.RED in tlp.labels_in(item.content)
        if is_red and stored.exists() and tlp.RED not in tlp.labels_in(stored.read_bytes()):
            return None
        return held.source

    def _remove_unseen(self, listed: Collection[str], refused: Sequence[Quarantined]) -> None:
        source = self.source
        unwanted = {item.path for item in refused if item.reason == SKIPPED}

        def is_meant(one: CatalogDocument) -> bool:
            """It was moved, or the source's settings or our own rules leave it out."""
            places = filter(None, (one.path, one.file))
            left_out = any(place in unwanted or source.excludes(place) for place in places)
            taken = source.takes(Found(one.path, b"", one.url))
            moved = one.content_hash in self.arrived or one.path in self.replaced
            return left_out or not taken or moved or self._was_never_readable(one)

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

    def _was_never_readable(self, document: CatalogDocument) -> bool:
        """Whether its stored bytes would be refused too, so that nothing is lost with them."""
        stored = self.store.path(document.content_hash)
        if document.path not in self.intake.quarantined or not stored.exists():
            return False
        with stored.open("rb") as stream:
            pieces = self.source.split(stream, document.path)
            return isinstance(next(pieces or iter(()), None), Quarantined)


@contextmanager
def _no_crash(path: str, quarantined: list[Quarantined]) -> Iterator[None]:
    try:
        with crash_as_unreadable():
            yield
    except UnreadableDocument as error:
        quarantined.append(Quarantined(path, error.reason, error.detail))
