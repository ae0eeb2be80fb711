"""Members of tar and zip archives, read into memory one at a time and never unpacked by name."""

import io
import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from outlinevec import limits
from outlinevec.sources.found import (
    Found,
    Pieces,
    Quarantined,
    Split,
    is_hidden,
    printable,
    unsplit,
)

SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_HELD_BYTES = 16 * limits.MEGABYTE
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError)


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    open: Callable[[], IO[bytes] | None]
    fault: tuple[str, str] | None = None


def is_archive(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def read_archive(archive: Path, split: Split = unsplit) -> Pieces:
    """Yield each member, or the documents that it holds.

    A `Quarantined` with an empty path is about the archive as a whole.
    """
    try:
        allowed = max(limits.MAX_FILE_BYTES, limits.MAX_ARCHIVE_EXPANSION * archive.stat().st_size)
        members = _zip_members if archive.suffix.lower() == ".zip" else _tar_members
        total = 0
        for count, member in enumerate(members(archive), start=1):
            total += member.size
            if total > allowed:
                yield Quarantined("", "too large", f"it expands past {allowed:,} bytes; unpack it")
                return
            if count > limits.MAX_ARCHIVE_MEMBERS:
                yield Quarantined("", "too large", f"over {limits.MAX_ARCHIVE_MEMBERS:,} members")
                return
            yield from _take(member, split)
    except _DAMAGE as error:
        cause = str(error).splitlines()[0].rstrip(":") if str(error) else "it ends early"
        yield Quarantined("", "damaged archive", f"{cause}; get a whole copy")


def _take(member: _Member, split: Split) -> Pieces:
    path = PurePosixPath(printable(member.name).replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or PureWindowsPath(member.name).drive:
        yield Quarantined(str(path).lstrip("/"), "unsafe path", "it leads out of the archive")
    elif any(is_hidden(part) for part in path.parts):
        return
    elif member.fault or (stream := member.open()) is None:
        yield Quarantined(str(path), *(member.fault or _NOT_A_FILE))
    else:
        with stream:
            # To go back in a compressed tar is to unpack it again from its start.
            held = io.BytesIO(stream.read(_HELD_BYTES)) if member.size <= _HELD_BYTES else stream
            yield from read_stream(held, str(path), member.size, split)


def read_stream(stream: IO[bytes], path: str, size: int, split: Split) -> Pieces:
    if documents := split(stream, path):
        yield from documents
    elif size > limits.MAX_FILE_BYTES:
        yield Quarantined(
            path, "too large", f"{size:,} bytes, over {limits.MAX_FILE_BYTES:,}; split it"
        )
    else:
        yield Found(path, stream.read(limits.MAX_FILE_BYTES + 1))  # bounded, even if `size` lies


_NOT_A_FILE = ("not a file", "links and devices in an archive are not followed")


def _zip_members(archive: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(archive) as opened:
        for info in opened.infolist():
            if info.is_dir():
                continue
            fault = None
            if info.flag_bits & 1:
                fault = ("encrypted", "unpack the archive with its password")
            elif stat.S_ISLNK(info.external_attr >> 16):
                fault = _NOT_A_FILE
            elif info.compress_type not in (0, 8, 12, 14):
                fault = ("unsupported", "unknown compression method; unpack the archive")
            yield _Member(info.filename, info.file_size, partial(opened.open, info), fault)


def _tar_members(archive: Path) -> Iterator[_Member]:
    with tarfile.open(archive) as opened:
        for info in opened:
            if not info.isdir():
                fault = None if info.isfile() else _NOT_A_FILE
                yield _Member(info.name, info.size, partial(opened.extractfile, info), fault)
        # tarfile takes a cut between two members for the end.
        opened.fileobj.seek(opened.offset)
        if opened.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError
