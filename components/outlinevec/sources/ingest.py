"""Takes a source's files into the raw store and the catalog."""

import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from sqlmodel import Session, col, delete, select

from outlinevec.errors import OutlinevecError
from outlinevec.sources.catalog import CatalogDocument, CatalogRefusal, CatalogVersion
from outlinevec.sources.files import read_path
from outlinevec.sources.found import Found, Refused
from outlinevec.sources.manifest import Entry
from outlinevec.sources.store import RawStore


@dataclass(frozen=True)
class Source:
    """`url` is the address that `location` mirrors. `exclude` matches names or whole paths.

    `share` of the documents are taken, chosen by a hash of their identity.
    """

    name: str
    location: Path
    url: str | None = None
    exclude: Sequence[str] = ()
    share: float = 1.0

    def address(self, found: Found) -> str | None:
        if found.url or self.url is None:
            return found.url
        return f"{self.url.rstrip('/')}/{quote(found.path)}".removesuffix("index.html")

    def identity(self, found: Found) -> str:
        return self.address(found) or f"{self.name}/{found.path}"

    def takes(self, found: Found) -> bool:
        return zlib.crc32(self.identity(found).encode(errors="replace")) < self.share * 2**32

    def excludes(self, path: str) -> bool:
        name = PurePosixPath(path).name
        return any(fnmatchcase(name, glob) or fnmatchcase(path, glob) for glob in self.exclude)


@dataclass
class Intake:
    """`counts` has new, changed, unchanged, removed and excluded files."""

    counts: Counter[str] = field(default_factory=Counter)
    refused: dict[str, Refused] = field(default_factory=dict)


def ingest_source(
    source: Source, store: RawStore, session: Session, ignored: Collection[Path] = ()
) -> Intake:
    """Make the catalog mirror the source. One that cannot be read raises, and loses nothing."""
    intake = Intake()
    seen: set[str] = set()
    for item in read_path(source.location, ignored):
        if source.excludes(item.path) or (isinstance(item, Found) and not source.takes(item)):
            intake.counts["excluded"] += 1
        elif isinstance(item, Refused):
            intake.refused[item.path] = item
        elif (identity := source.identity(item)) in seen:
            intake.refused[item.path] = Refused(item.path, "repeated name", "the first is kept")
        else:
            seen.add(identity)
            intake.counts[_record(source, item, store, session)] += 1
    if not seen and (whole := intake.refused.get("")):
        raise OutlinevecError(f"{source.location}: {whole.reason}: {whole.detail}")

    for document in session.exec(
        select(CatalogDocument).where(
            CatalogDocument.source == source.name, col(CatalogDocument.present)
        )
    ).all():
        if document.identity not in seen and not _out_of_reach(document.path, intake):
            document.present = False
            intake.counts["removed"] += 1
    session.exec(delete(CatalogRefusal).where(col(CatalogRefusal.source) == source.name))
    session.add_all(
        CatalogRefusal(source=source.name, path=path, reason=item.reason, detail=item.detail)
        for path, item in intake.refused.items()
    )
    return intake


def _out_of_reach(path: str, intake: Intake) -> bool:
    """A document that could not be read this time has not been removed."""
    return any(place in intake.refused for place in ("", path, *map(str, Path(path).parents)))


def _record(source: Source, found: Found, store: RawStore, session: Session) -> str:
    identity, content_hash = source.identity(found), store.put(found.content)
    known = session.get(CatalogDocument, identity)
    if known is None or not known.present:
        outcome = "new"
    else:
        outcome = "unchanged" if known.content_hash == content_hash else "changed"
    if outcome != "unchanged" or (known is not None and known.source != source.name):
        session.merge(
            CatalogDocument(
                identity=identity,
                source=source.name,
                path=found.path,
                url=source.address(found),
                content_hash=content_hash,
                present=True,
            )
        )
        if session.get(CatalogVersion, (identity, content_hash)) is None:
            session.add(
                CatalogVersion(
                    identity=identity,
                    content_hash=content_hash,
                    size=len(found.content),
                    first_seen=datetime.now(UTC),
                )
            )
    return outcome


def current_entries(session: Session, sources: Collection[str]) -> list[Entry]:
    """The documents that the named sources hold now."""
    rows = session.exec(
        select(CatalogDocument).where(
            col(CatalogDocument.source).in_(sources), col(CatalogDocument.present)
        )
    )
    return [
        Entry(
            row.identity,
            row.content_hash,
            row.source,
            row.path,
            row.url,
            row.published.date().isoformat() if row.published else None,
        )
        for row in rows
    ]


def current_refusals(session: Session, sources: Collection[str]) -> list[Refused]:
    """What the named sources' latest ingest refused, each path led by its source's name."""
    rows = session.exec(select(CatalogRefusal).where(col(CatalogRefusal.source).in_(sources)))
    return [Refused(f"{row.source}/{row.path}", row.reason, row.detail) for row in rows]
