"""Sources on a disk: a file, an archive, or a folder of both."""

import os
import time
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from outlinevec.errors import OutlinevecError
from outlinevec.sources.archives import is_archive, read_archive, read_stream
from outlinevec.sources.found import (
    LINK_OUT,
    Pieces,
    Quarantined,
    Split,
    Stored,
    is_hidden,
    printable,
    unsplit,
)

_SETTLED_SECONDS = 2  # a file system's clock may be too coarse to show a second edit sooner


def read_path(location: Path, split: Split = unsplit) -> Pieces:
    """Yield what lies at `location`, in name order."""
    for stored in list_path(location, (), split, confined=False):
        yield from stored.read()


def list_path(
    location: Path, ignored: Collection[Path], split: Split, *, confined: bool = True
) -> Iterator[Stored]:
    """The files at `location`, in name order, leaving out `ignored` paths below it.

    If `confined`, a link is read only where it leads to a file within those bounds.
    """
    if not location.exists():
        raise OutlinevecError(f"{location} does not exist")
    if location.is_dir():
        root = location.resolve()
        yield from _list_folder(root, "", root if confined else None, ignored, split)
    else:
        yield _stored(location, "" if is_archive(location.name) else location.name, split)


def _list_folder(
    folder: Path, path: str, root: Path | None, ignored: Collection[Path], split: Split
) -> Iterator[Stored]:
    try:
        names = sorted(entry.name for entry in folder.iterdir() if not is_hidden(entry.name))
    except OSError as error:
        yield _quarantined(_unreadable(path, error))
        return
    if not names:
        yield Stored(printable(path), None, list)
    for name in names:
        child, child_path = folder / name, _join(path, name)
        if child in ignored:
            continue
        if root and _leads_out(child, root, ignored):
            yield _quarantined(Quarantined(child_path, LINK_OUT, "list its target as a source"))
        elif not os.path.isdir(child):  # noqa: PTH112  (Path.is_dir raises without permission)
            yield _stored(child, child_path, split)
        elif child.is_symlink():
            yield _quarantined(Quarantined(child_path, "not a file", "it is a link to a folder"))
        else:
            yield from _list_folder(child, child_path, root, ignored, split)


def _leads_out(child: Path, root: Path, ignored: Collection[Path]) -> bool:
    if not os.path.islink(child):  # noqa: PTH114  (Path.is_symlink raises without permission)
        return False
    target = Path(os.path.realpath(child))
    barred = (place for place in ignored if place != root and place.is_relative_to(root))
    return not target.is_relative_to(root) or any(map(target.is_relative_to, barred))


def _quarantined(item: Quarantined) -> Stored:
    return Stored(item.path, None, lambda: [item])


def _stored(file: Path, path: str, split: Split) -> Stored:
    try:
        state = file.stat()
    except OSError as error:
        return _quarantined(_unreadable(path, error))
    stamp = f"{state.st_size} {state.st_mtime_ns} {state.st_ctime_ns} {state.st_ino}"
    settled = time.time() - state.st_ctime > _SETTLED_SECONDS
    return Stored(
        printable(path), stamp if settled else None, partial(read_file, file, path, split)
    )


def read_file(file: Path, path: str, split: Split) -> Pieces:
    """The documents in a file or archive that has this `path` within its source."""
    path = printable(path)
    try:
        size = file.stat().st_size
        if not file.is_file():
            yield Quarantined(path, "not a file", "a pipe or device is not read")
        elif is_archive(file.name):
            for member in read_archive(file, split):
                if is_archive(member.path):
                    member = Quarantined(member.path, "nested archive", "unpack the outer archive")
                yield replace(member, path=_join(path, member.path))
        else:
            with file.open("rb") as stream:
                yield from read_stream(stream, path, size, split)
    except OSError as error:
        yield _unreadable(path, error)


def _unreadable(path: str, error: OSError) -> Quarantined:
    return Quarantined(path, "unreadable", f"{error.strerror}; check it and its permissions")


def _join(*parts: str) -> str:
    return "/".join(part for part in parts if part)
