"""Takes documents out of the catalog for good. Only hashes stay, to refuse them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlmodel import Session, col, delete, or_, select

from outlinevec import tlp
from outlinevec.errors import OutlinevecError
from outlinevec.postgres import Database
from outlinevec.sources import forgotten
from outlinevec.sources.addresses import bare, canonical, distinct, is_web
from outlinevec.sources.catalog import (
    CatalogDocument,
    CatalogFile,
    CatalogForgotten,
    CatalogLink,
    CatalogVersion,
)
from outlinevec.sources.forgotten import Mark, content_hashes, name_hash, spellings
from outlinevec.sources.store import RawStore
from outlinevec.sources.web.links import Links
from outlinevec.storage import compact_database
from outlinevec.workspace import Workspace

_TABLES = "document, version, link, refusal, forgotten"
_LISTED = 3


@dataclass(frozen=True)
class Chosen:
    """`copies` were not named, and have the same bytes. `earlier` are forgotten already.

    `marks` are the rows of them all for the list of forgotten documents, and `accepted` names the
    bytes that are not in quarantine. Some that are withheld as TLP:RED were in the corpus before
    that, from `served_since`.
    """

    named: list[CatalogDocument]
    copies: list[CatalogDocument]
    earlier: list[str]
    marks: set[Mark]
    accepted: set[str]
    served_since: datetime | None

    @property
    def hashes(self) -> set[str]:
        """Those of the bytes of every version."""
        return content_hashes(self.marks)


def choose(session: Session, workspace: Workspace, names: Iterable[str]) -> Chosen:
    """By identity, by path within the source, or by the archive or dump that holds them."""
    listed = forgotten.hashed(forgotten.in_catalog(session)) | forgotten.in_file(workspace)
    named: dict[str, CatalogDocument] = {}
    earlier, marks, accepted = list[str](), set[Mark](), set[str]()
    for name in names:
        for form in _forms(name):
            found, before = _documents(session, form), _marks_by_name(listed, form)
            if found or before:
                break
        else:
            raise OutlinevecError(
                f"there is no document {name!r}; give its identity, as `outlinevec search` shows "
                "it, or its path within its source"
            )
        named |= {document.identity: document for document in _meant(form, found)}
        earlier += [name] if before else []
        marks |= before
    documents, waiting, raw, served = dict(named), list(named), RawStore(workspace.raw), []
    while waiting:
        versions = session.exec(select(CatalogVersion).filter_by(identity=waiting[-1])).all()
        marks.update(_marks(session, documents[waiting.pop()], versions))
        for version in versions:
            accepted |= set() if version.quarantine_reason else {version.content_hash}
            if version.quarantine_reason == tlp.RED and raw.has(version.content_hash):
                served.append(version.first_seen)
            same = select(CatalogDocument).filter_by(content_hash=version.content_hash)
            copies = {one.identity: one for one in session.exec(same)}
            waiting += copies.keys() - documents.keys()
            documents |= copies
    others = [document for identity, document in documents.items() if identity not in named]
    return Chosen([*named.values()], others, earlier, marks, accepted, min(served, default=None))


def _forms(name: str) -> list[str]:
    """The closest first, since pages may differ only in what could be a credential."""
    return [name, distinct(name), canonical(name), bare(name)] if is_web(name) else [name]


def _documents(session: Session, name: str) -> Sequence[CatalogDocument]:
    places = (col(CatalogDocument.path), col(CatalogDocument.file))
    is_it = or_(
        col(CatalogDocument.identity).in_(spellings(name)),
        *(place == name for place in places),
        *(col(CatalogDocument.source) + "/" + place == name for place in places),
    )
    return session.exec(select(CatalogDocument).where(is_it)).all()


def _marks_by_name(listed: Iterable[Mark], name: str) -> set[Mark]:
    identities = set(map(name_hash, spellings(name)))
    return {
        one
        for one in listed
        if one.identity in identities
        or {one.path, one.file} & {name_hash(name), name_hash(name.removeprefix(f"{one.source}/"))}
    }


def _meant(name: str, found: Sequence[CatalogDocument]) -> Sequence[CatalogDocument]:
    if exact := [document for document in found if document.identity == name]:
        return exact
    if len({(one.source, one.file or one.identity) for one in found}) > 1:
        some = ", ".join(sorted(document.identity for document in found)[:_LISTED])
        raise OutlinevecError(f"{name!r} could be several documents ({some}); give an identity")
    return found


def _marks(
    session: Session, document: CatalogDocument, versions: Iterable[CatalogVersion]
) -> Iterator[Mark]:
    identity = document.identity
    addresses = session.exec(select(CatalogLink.url).filter_by(identity=identity))
    hashes = (digest for one in versions for digest in (one.content_hash, one.served_hash))
    for mark in filter(None, (identity, *addresses, *hashes)):
        yield Mark.of(identity, mark, document.source, document.path, document.file)


def keep_out(session: Session, workspace: Workspace, more: Iterable[Mark] = ()) -> None:
    """Add `more` to the list, and give each of its two copies what only the other has.

    What is new to the catalog is erased from it: a catalog from a backup has the documents' rows.
    """
    stored, filed = forgotten.in_catalog(session), forgotten.in_file(workspace)
    by_key = {(one.identity, one.mark): one for one in (*more, *forgotten.hashed(stored), *filed)}
    marks = set(by_key.values())
    if marks != filed:
        forgotten.write_file(workspace, marks)
    if marks != stored:
        _erase(session, marks - stored)
        _store(session, marks)
        compact(workspace.catalog)


def _erase(session: Session, marks: Collection[Mark]) -> None:
    known, names = {one.mark for one in marks}, {one.identity for one in marks}
    documents = session.exec(select(CatalogDocument.identity, CatalogDocument.content_hash)).all()
    gone = {name for name, content in documents if name_hash(name) in names or content in known}
    for link in session.exec(select(CatalogLink)).all():
        if link.identity in gone or name_hash(link.url) in known:
            link.content = link.reason = link.detail = None
    for identity in gone:
        session.exec(delete(CatalogVersion).filter_by(identity=identity))
        session.exec(delete(CatalogDocument).filter_by(identity=identity))
    for digest in content_hashes(marks):  # which another document had before an edit
        session.exec(delete(CatalogVersion).filter_by(content_hash=digest))


def _store(session: Session, marks: Iterable[Mark]) -> None:
    session.exec(delete(CatalogForgotten))
    session.add_all(CatalogForgotten(**one._asdict()) for one in marks)
    session.commit()


def allow(session: Session, workspace: Workspace, marks: Collection[Mark]) -> None:
    """The next poll takes these forgotten documents in again, if their sources still have them."""
    identities = {one.identity for one in marks}
    for source in {one.source for one in marks}:
        session.exec(delete(CatalogFile).filter_by(source=source))
        linked = filter(None, session.exec(select(CatalogLink.identity).filter_by(source=source)))
        theirs = {name for name in linked if name_hash(name) in identities}
        Links(source, session).fetch_again(theirs)
    left = {one for one in forgotten.in_catalog(session) if one.identity not in identities}
    _store(session, left)
    forgotten.write_file(workspace, left)


def compact(place: Path | str) -> None:
    """A database keeps deleted rows in its files until it is rewritten."""
    if isinstance(place, Path):
        compact_database(place)
    else:
        with Database.parse("OUTLINEVEC_CATALOG_URL", place).connect() as connection:
            connection.exec_driver_sql(f"VACUUM FULL {_TABLES}")
