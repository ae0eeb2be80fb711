"""Sources on a disk: a file, an archive, or a folder of both."""

import os
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from outlinevec.errors import OutlinevecError
from outlinevec.sources.archives import is_archive, read_archive, read_stream
from outlinevec.sources.found import Found, Refused, is_hidden, printable


def read_path(location: Path, ignored: Collection[Path] = ()) -> Iterator[Found | Refused]:
    """Yield what lies at `location`, in name order, leaving out `ignored` paths below it."""
    if not location.exists():
        raise OutlinevecError(f"{location} does not exist")
    if location.is_dir():
        yield from _read_folder(location.resolve(), "", ignored)
    else:
        yield from _read_file(location, "" if is_archive(location.name) else location.name)


def _read_folder(folder: Path, path: str, ignored: Collection[Path]) -> Iterator[Found | Refused]:
    try:
        names = sorted(entry.name for entry in folder.iterdir())
    except OSError as error:
        yield _unreadable(path, error)
        return
    for name in names:
        child, child_path = folder / name, _join(path, name)
        if is_hidden(name) or child in ignored:
            continue
        if not os.path.isdir(child):  # noqa: PTH112  (Path.is_dir raises without permission)
            yield from _read_file(child, child_path)
        elif child.is_symlink():
            yield Refused(printable(child_path), "not a file", "list a linked folder as a source")
        else:
            yield from _read_folder(child, child_path, ignored)


def _read_file(file: Path, path: str) -> Iterator[Found | Refused]:
    path = printable(path)
    try:
        size = file.stat().st_size
        if not file.is_file():
            yield Refused(path, "not a file", "a pipe or device is not read")
        elif is_archive(file.name):
            for member in read_archive(file):
                if is_archive(member.path):
                    member = Refused(member.path, "nested archive", "unpack the outer archive")
                yield replace(member, path=_join(path, member.path))
        else:
            with file.open("rb") as stream:
                yield from read_stream(stream, path, size)
    except OSError as error:
        yield _unreadable(path, error)


def _unreadable(path: str, error: OSError) -> Refused:
    return Refused(printable(path), "unreadable", f"{error.strerror}; check it and its permissions")


def _join(*parts: str) -> str:
    return "/".join(part for part in parts if part)
