"""What reading a source yields."""

import os
from dataclasses import dataclass


@dataclass(frozen=True)
class Found:
    """A file, by its POSIX path within the source. `url` is set where a dump states one."""

    path: str
    content: bytes
    url: str | None = None


@dataclass(frozen=True)
class Refused:
    """A file, folder or archive that could not be taken, or not wholly."""

    path: str
    reason: str
    detail: str


def printable(path: str) -> str:
    """Spell out the bytes of a name that is not UTF-8, which no store would accept."""
    return os.fsencode(path).decode(errors="backslashreplace")


def is_hidden(name: str) -> bool:
    """Tell the files that systems and editors leave behind."""
    return name.startswith((".", "~$")) or name in ("__MACOSX", "Thumbs.db", "desktop.ini")
