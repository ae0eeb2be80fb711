"""What reading a source yields."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import IO

SKIPPED = "not a document"
"""The reason of a file that no reader wants. It is counted, and is not in quarantine."""

LINK_OUT = "link out of the source"


@dataclass(frozen=True)
class Found:
    """A file, by its POSIX path within the source. A dump may state a `url` and a date.

    An earlier release may have stored it under the path `renamed`, and parts of it under the paths
    `joined`. `without` gives its content less some of those parts, or None if nothing is left.
    """

    path: str
    content: bytes
    url: str | None = None
    content_type: str | None = None
    published: datetime | None = None
    renamed: str | None = None
    joined: tuple[str, ...] = ()
    without: Callable[[Collection[str]], bytes | None] | None = field(default=None, compare=False)

    @property
    def replaces(self) -> set[str]:
        return set(filter(None, (self.renamed, *self.joined)))

    def less(self, is_forgotten: Callable[[str], bool]) -> "Found | None":
        """What may be taken, if some of the paths that it replaces have been forgotten."""
        if not (gone := set(filter(is_forgotten, self.replaces))):
            return self
        content = self.without(gone) if self.without and self.renamed not in gone else None
        return replace(self, content=content) if content else None


@dataclass(frozen=True)
class Quarantined:
    """A file, folder or archive that could not be taken, or not wholly."""

    path: str
    reason: str
    detail: str

    def __post_init__(self) -> None:
        for name in ("path", "detail"):  # either may quote the file
            object.__setattr__(self, name, printable(getattr(self, name)))


@dataclass(frozen=True)
class Stored:
    """A file, object or empty folder, not yet read. `stamp` changes with it; None if unsure."""

    path: str
    stamp: str | None
    read: Callable[[], Iterable[Found | Quarantined]]


@dataclass(frozen=True)
class Listed:
    """An address in a feed, sitemap or OPML list. `stamp` changes when the listing says it has.

    `content` is the feed's own copy of a post: enough if `whole`, else a stand-in for a page that
    cannot be fetched. `anchor` tells apart posts that have no page of their own.
    """

    url: str
    stamp: str = ""
    published: datetime | None = None
    is_listing: bool = False
    content: bytes | None = None
    whole: bool = False
    anchor: str = ""


Pieces = Iterator[Found | Quarantined]
Split = Callable[[IO[bytes], str], Pieces | None]
"""From a file and its path to the documents in it. None, with the stream rewound, if it is one."""


def unsplit(stream: IO[bytes], path: str) -> None:
    """For a caller that wants files as they are."""


@dataclass(frozen=True)
class Formats:
    """All that a source is told of formats. `reading.ingestion` has the answers."""

    split: Callable[[IO[bytes], str, str | None], Pieces | None]  # also takes the text's column
    split_wanted: Callable[[IO[bytes], str, str | None], Pieces | None]
    unwanted_by_name: Callable[[str], Quarantined | None]
    text_of: Callable[[bytes], bytes]
    lacks_its_end: Callable[[bytes], bool]


class Names:
    """Names a dump's pieces, so that adding or moving one changes no other's identity."""

    def __init__(self, path: str) -> None:
        self._path, self._seen = path, Counter[str]()

    def of(self, given: object, content: str | bytes = "") -> str:
        """By its own id if it has a plain one, or else by a hash."""
        name = str(given or "")
        if not re.fullmatch(r"\w[\w.@+-]{0,100}", name):
            hashed = name or content
            data = hashed.encode(errors="replace") if isinstance(hashed, str) else hashed
            name = hashlib.sha256(data).hexdigest()[:12]
        self._seen[name] += 1
        return f"{self._path}/{name}" + (f"~{self._seen[name]}" if self._seen[name] > 1 else "")


def printable(path: str) -> str:
    """Spell out what no store would accept: bytes that are not UTF-8, half a character, a NUL."""
    path = re.sub("[\0\ud800-\udc7f\udd00-\udfff]", lambda odd: ascii(odd[0])[1:-1], path)
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")


def is_hidden(name: str) -> bool:
    """Tell the files that systems and editors leave behind."""
    return name.startswith((".", "~$")) or name in ("__MACOSX", "Thumbs.db", "desktop.ini")
