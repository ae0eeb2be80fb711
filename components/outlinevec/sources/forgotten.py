"""The list of forgotten documents, which tells one when it comes under its old name or bytes.

It holds only hashes, since a name may be a secret too. The catalog has it, and so does a file
beside the settings, so that it outlasts the loss of either.
"""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from sqlmodel import Session, select

from outlinevec.sources.addresses import is_web, variants
from outlinevec.sources.catalog import CatalogForgotten
from outlinevec.storage import check_format, read_json, replacing, write_json
from outlinevec.workspace import Workspace

FORMAT = 1
_NAME = "name:"  # which tells the hash of a name from that of a document's bytes
_HASH = re.compile(r"[0-9a-f]{64}")
_NAME_HASH = re.compile(_NAME + _HASH.pattern)


class Mark(NamedTuple):
    """`mark` is the hash of the document's bytes, of its identity or of an address that led to it.

    The other fields find the document when it is to be let in again.
    """

    identity: str
    mark: str
    source: str
    path: str
    file: str

    @classmethod
    def of(cls, identity: str, mark: str, source: str, path: str, file: str | None) -> "Mark":
        hashed = mark if _HASH.fullmatch(mark) else name_hash(mark)
        return cls(name_hash(identity), hashed, source, name_hash(path), name_hash(file or path))


class Forgotten:
    def __init__(self, session: Session) -> None:
        self._marks = set(session.exec(select(CatalogForgotten.mark)))

    def has(self, names: Iterable[str | None], *contents: bytes) -> bool:
        if not self._marks:
            return False
        spelled = (name_hash(one) for name in filter(None, names) for one in spellings(name))
        hashes = (hashlib.sha256(content).hexdigest() for content in contents)
        return not self._marks.isdisjoint((*spelled, *hashes))


def spellings(name: str) -> list[str]:
    return variants(name) if is_web(name) else [name]


def name_hash(name: str) -> str:
    return _NAME + hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()


def content_hashes(marks: Iterable[Mark]) -> set[str]:
    return {one.mark for one in marks if not one.mark.startswith(_NAME)}


def in_catalog(session: Session) -> set[Mark]:
    """As they are stored. See `hashed`."""
    rows = session.exec(select(CatalogForgotten))
    return {Mark(row.identity, row.mark, row.source, row.path, row.file or "") for row in rows}


def hashed(marks: Iterable[Mark]) -> set[Mark]:
    """A catalog of an earlier release, or a backup of one, has the names themselves."""
    return {one if _NAME_HASH.fullmatch(one.identity) else Mark.of(*one) for one in marks}


def list_file(workspace: Workspace) -> Path:
    return workspace.root / ".outlinevec" / "forgotten.json"


def in_file(workspace: Workspace) -> set[Mark]:
    if not (path := list_file(workspace)).exists():
        return set()
    stored = read_json(path)
    check_format(path, stored["format"], FORMAT)
    return {Mark(**row) for row in stored["marks"]}


def write_file(workspace: Workspace, marks: Iterable[Mark]) -> None:
    with replacing(list_file(workspace), durable=True) as draft:
        write_json(draft, {"format": FORMAT, "marks": [one._asdict() for one in sorted(marks)]})
