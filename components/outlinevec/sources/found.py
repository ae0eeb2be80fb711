"""What reading a source yields."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

SKIPPED = "not a document"
"""The reason of a file that no reader wants. It is counted, and is not in quarantine."""

LINK_OUT = "link out of the source"


@dataclass(frozen=True)
class Found:
    """A file, by its POSIX path within the source. A dump may state a `url` and a date."""

    path: str
    content: bytes
    url: str | None = None
    content_type: str | None = None
    published: datetime | None = None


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


def printable(path: str) -> str:
    """Spell out what no store would accept: bytes that are not UTF-8, half a character, a NUL."""
    path = re.sub("[\0\ud800-\udc7f\udd00-\udfff]", lambda odd: ascii(odd[0])[1:-1], path)
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")


def is_hidden(name: str) -> bool:
    """Tell the files that systems and editors leave behind."""
    return name.startswith((".", "~$")) or name in ("__MACOSX", "Thumbs.db", "desktop.ini")
