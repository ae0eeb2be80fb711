"""Tells a file that was emptied or cut short, by what it gave before, and survives a crash."""

import hashlib
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePosixPath

from sqlalchemy.exc import SQLAlchemyError

from outlinevec.errors import OutlinevecError, UnreadableDocument
from outlinevec.sources.catalog import CatalogDocument
from outlinevec.sources.found import SKIPPED, Formats, Found, Quarantined
from outlinevec.sources.store import RawStore

_CUT_CHARACTER = 3  # the bytes that a cut inside a character can spoil


@contextmanager
def crash_as_unreadable() -> Iterator[None]:
    """No one document stops a poll. A full disk, or a store or database that is away, does."""
    try:
        yield
    except (OutlinevecError, SQLAlchemyError, OSError):
        raise
    except Exception as error:  # whose message could quote an address with its credentials
        raise UnreadableDocument(
            "crashed", f"taking it in raised {type(error).__name__}"
        ) from error


class Earlier:
    """The documents that one file or object has given so far."""

    def __init__(
        self, file: str, documents: Sequence[CatalogDocument], store: RawStore, formats: Formats
    ) -> None:
        self._file, self._store, self._formats = file, store, formats
        self.documents = {document.path: document for document in documents}
        self._dumps = {str(one) for path in self.documents for one in PurePosixPath(path).parents}
        self._dumps |= {file} if documents and file not in self.documents else set()

    def damage(self, item: Found | Quarantined) -> Quarantined | None:
        """Why `item` must not take the place of what was there."""
        if isinstance(item, Quarantined):
            if item.reason == SKIPPED and item.path in self._dumps:
                return Quarantined(item.path, "damaged", "it held documents; get a whole copy")
            return None
        before = self.documents.get(item.path)
        was_dump = item.path in self._dumps
        if not was_dump and (before is None or before.content_hash == _hash(item)):
            return None
        if not item.content.strip(b"\0 \t\r\n\xef\xbb\xbf"):
            return Quarantined(item.path, "empty", "it had text before; get a whole copy")
        is_cut = was_dump or self._formats.lacks_its_end(item.content)
        if is_cut or (before and self._cuts_page(item, before)):
            return Quarantined(item.path, "truncated", "it ends early; get a whole copy")
        return None

    def cut_at(self, last: Found | Quarantined, seen: Container[str]) -> Quarantined | None:
        """A CSV file or a mailbox has no end marker. It was cut if documents are gone and the last
        one is broken, or is only the start of what it was.
        """
        gone = [one for one in self.documents.values() if one.identity not in seen]
        if isinstance(last, Quarantined):
            cut = bool(gone) and last.reason == "empty" and last.path != self._file
        else:
            whole = self._formats.text_of(last.content)
            start = whole[:-_CUT_CHARACTER]
            texts = (self._formats.text_of(self._content(one)) for one in gone)
            cut = len(gone) > 1 and _hash(last) not in {one.content_hash for one in gone}
            cut = cut and any(len(text) > len(whole) and text.startswith(start) for text in texts)
        detail = "it ends inside a document; get a whole copy"
        return Quarantined(self._file, "truncated", detail) if cut else None

    def _cuts_page(self, item: Found, before: CatalogDocument) -> bool:
        whole, start = self._content(before), item.content.rstrip(b"\0")
        return whole.startswith(start) and b"</html>" in whole[len(start) :].lower()

    def _content(self, document: CatalogDocument) -> bytes:
        path = self._store.path(document.content_hash)
        return path.read_bytes() if path.exists() else b""


def _hash(found: Found) -> str:
    return hashlib.sha256(found.content).hexdigest()
