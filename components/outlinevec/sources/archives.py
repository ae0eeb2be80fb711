"""Members of tar and zip archives, read into memory one at a time and never unpacked by name."""

import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath

from outlinevec import limits
from outlinevec.sources.found import Found, Refused, is_hidden, printable

SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError)


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    read: Callable[[], bytes]
    refusal: tuple[str, str] | None = None


def is_archive(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def read_archive(archive: Path) -> Iterator[Found | Refused]:
    """Yield each member. A `Refused` with an empty path is about the archive as a whole."""
    try:
        allowed = max(limits.MAX_FILE_BYTES, limits.MAX_ARCHIVE_EXPANSION * archive.stat().st_size)
        members = _zip_members if archive.suffix.lower() == ".zip" else _tar_members
        total = 0
        for count, member in enumerate(members(archive), start=1):
            total += member.size
            if total > allowed:
                yield Refused("", "too large", f"it expands past {allowed:,} bytes; unpack it")
                return
            if count > limits.MAX_ARCHIVE_MEMBERS:
                yield Refused("", "too large", f"over {limits.MAX_ARCHIVE_MEMBERS:,} members")
                return
            if taken := _take(member):
                yield taken
    except _DAMAGE as error:
        cause = str(error).splitlines()[0].rstrip(":") if str(error) else "it ends early"
        yield Refused("", "damaged archive", f"{cause}; get a whole copy")


def _take(member: _Member) -> Found | Refused | None:
    path = PurePosixPath(printable(member.name).replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or PureWindowsPath(member.name).drive:
        return Refused(str(path).lstrip("/"), "unsafe path", "it leads out of the archive")
    if any(is_hidden(part) for part in path.parts):
        return None
    if member.refusal:
        return Refused(str(path), *member.refusal)
    if member.size > limits.MAX_FILE_BYTES:
        return too_large(str(path), member.size)
    return Found(str(path), member.read())


def too_large(path: str, size: int) -> Refused:
    return Refused(path, "too large", f"{size:,} bytes, over {limits.MAX_FILE_BYTES:,}; split it")


_NOT_A_FILE = ("not a file", "links and devices in an archive are not followed")


def _zip_members(archive: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(archive) as opened:
        for info in opened.infolist():
            if info.is_dir():
                continue
            refusal = None
            if info.flag_bits & 1:
                refusal = ("encrypted", "unpack the archive with its password")
            elif stat.S_ISLNK(info.external_attr >> 16):
                refusal = _NOT_A_FILE
            elif info.compress_type not in (0, 8, 12, 14):
                refusal = ("unsupported", "unknown compression method; unpack the archive")
            yield _Member(
                info.filename, info.file_size, partial(_read_zipped, opened, info), refusal
            )


def _read_zipped(opened: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    with opened.open(info) as stream:
        return stream.read(info.file_size + 1)  # bounded, even if the stated size is a lie


def _tar_members(archive: Path) -> Iterator[_Member]:
    with tarfile.open(archive) as opened:
        for info in opened:
            if info.isdir():
                continue
            stream = opened.extractfile(info) if info.isfile() else None
            if stream is None:
                yield _Member(info.name, 0, bytes, _NOT_A_FILE)
            else:
                yield _Member(info.name, info.size, stream.read)
