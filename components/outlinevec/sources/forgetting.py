"""Takes documents out of the catalog for good. Only their names and hashes stay, to refuse them."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, delete, or_, select

from outlinevec.errors import OutlinevecError
from outlinevec.postgres import Database
from outlinevec.sources.addresses import canonical, is_web
from outlinevec.sources.catalog import (
    CatalogDocument,
    CatalogFile,
    CatalogForgotten,
    CatalogLink,
    CatalogVersion,
)
from outlinevec.sources.forgotten import spellings
from outlinevec.sources.web.links import Links
from outlinevec.storage import compact_database

_HASH = re.compile(r"[0-9a-f]{64}")
_TABLES = "document, version, link, refusal"
_LISTED = 3


@dataclass(frozen=True)
class Chosen:
    """`hashes` name the bytes of every version, and `accepted` those that were not quarantined.

    `copies` were not named, and have the same bytes. `earlier` are forgotten already.
    """

    named: list[CatalogDocument]
    copies: list[CatalogDocument]
    earlier: list[str]
    hashes: set[str]
    accepted: set[str]


def choose(session: Session, names: Iterable[str]) -> Chosen:
    """By identity, by path within the source, or by the archive or dump that holds them."""
    named: dict[str, CatalogDocument] = {}
    marks: list[CatalogForgotten] = []
    for name in names:
        found = session.exec(select(CatalogDocument).where(_is(CatalogDocument, name))).all()
        before = session.exec(select(CatalogForgotten).where(_is(CatalogForgotten, name))).all()
        if not found and not before:
            raise OutlinevecError(
                f"there is no document {name!r}; give its identity, as `outlinevec search` shows "
                "it, or its path within its source"
            )
        named |= {document.identity: document for document in _meant(name, found)}
        marks += before
    documents, hashes, accepted = dict(named), _hashes(marks), set[str]()
    waiting = list(named)
    while waiting:
        for version in session.exec(select(CatalogVersion).filter_by(identity=waiting.pop())).all():
            hashes |= {version.content_hash, version.served_hash or version.content_hash}
            accepted |= set() if version.quarantine_reason else {version.content_hash}
            same = select(CatalogDocument).filter_by(content_hash=version.content_hash)
            copies = {one.identity: one for one in session.exec(same)}
            waiting += copies.keys() - documents.keys()
            documents |= copies
    others = [document for identity, document in documents.items() if identity not in named]
    earlier = sorted({mark.identity for mark in marks})
    return Chosen([*named.values()], others, earlier, hashes, accepted)


def _is(table: type[CatalogDocument | CatalogForgotten], name: str) -> ColumnElement[bool]:
    places = (col(table.path), col(table.file))
    return or_(
        col(table.identity).in_([name, *spellings(canonical(name) if is_web(name) else name)]),
        *(place == name for place in places),
        *(col(table.source) + "/" + place == name for place in places),
    )


def _meant(name: str, found: Sequence[CatalogDocument]) -> Sequence[CatalogDocument]:
    if exact := [document for document in found if document.identity == name]:
        return exact
    if len({(one.source, one.file or one.identity) for one in found}) > 1:
        some = ", ".join(sorted(document.identity for document in found)[:_LISTED])
        raise OutlinevecError(f"{name!r} could be several documents ({some}); give an identity")
    return found


def _hashes(marks: Iterable[CatalogForgotten]) -> set[str]:
    return {one.mark for one in marks if _HASH.fullmatch(one.mark)}


def erase(session: Session, chosen: Chosen) -> None:
    for document in (*chosen.named, *chosen.copies):
        identity = document.identity
        versions = session.exec(select(CatalogVersion).filter_by(identity=identity)).all()
        its = or_(col(CatalogLink.identity) == identity, col(CatalogLink.url) == identity)
        links = session.exec(select(CatalogLink).where(its)).all()
        marks = {identity, *(link.url for link in links)}
        marks |= {digest for v in versions for digest in (v.content_hash, v.served_hash) if digest}
        about = document.model_dump(include={"identity", "source", "path", "file"})
        for mark in marks:
            session.merge(CatalogForgotten(mark=mark, **about))
        for link in links:
            link.content = link.reason = link.detail = None
        session.exec(delete(CatalogVersion).filter_by(identity=identity))
        session.exec(delete(CatalogDocument).filter_by(identity=identity))
    for digest in chosen.hashes:  # which another document had before an edit
        session.exec(delete(CatalogVersion).filter_by(content_hash=digest))


def allow(session: Session, identities: Collection[str]) -> None:
    """The next poll takes these forgotten documents in again, if their sources still have them."""
    theirs = col(CatalogForgotten.identity).in_(identities)
    for source in set(session.exec(select(CatalogForgotten.source).where(theirs))):
        session.exec(delete(CatalogFile).filter_by(source=source))
        Links(source, session).fetch_again(identities)
    session.exec(delete(CatalogForgotten).where(theirs))


def compact(place: Path | str) -> None:
    """A database keeps deleted rows in its files until it is rewritten."""
    if isinstance(place, Path):
        compact_database(place)
    else:
        with Database.parse("OUTLINEVEC_CATALOG_URL", place).connect() as connection:
            connection.exec_driver_sql(f"VACUUM FULL {_TABLES}")
