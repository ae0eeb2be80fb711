"""What reading a source yields."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime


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


@dataclass(frozen=True)
class Stored:
    """A file or object, not yet read. `stamp` changes when it does; None if that is not sure."""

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
    """Spell out the bytes of a name that is not UTF-8, which no store would accept."""
    return os.fsencode(path).decode(errors="backslashreplace")


def is_hidden(name: str) -> bool:
    """Tell the files that systems and editors leave behind."""
    return name.startswith((".", "~$")) or name in ("__MACOSX", "Thumbs.db", "desktop.ini")
