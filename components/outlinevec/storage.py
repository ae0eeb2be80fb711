"""Files that are whole or absent: each is written beside its place and renamed."""

import errno
import glob
import json
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from outlinevec.errors import OutlinevecError


@contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[Path]:
    """Yield a name to write a file or folder under; it takes `path`'s place if nothing raises.

    A `durable` file is on the disk before it is renamed, and so is its name when this returns.
    """
    made = [folder for folder in path.parents if not folder.exists()] if durable else []
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    _remove(draft)
    try:
        yield draft
        if durable:
            _sync(draft)
        if draft.is_dir() and path.is_dir():
            old = path.replace(draft.with_suffix(".old"))
            draft.replace(path)
            shutil.rmtree(old)
        else:
            draft.replace(path)
        for named in (path, *made) if durable else ():
            _sync(named.parent)
    finally:
        _remove(draft)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # some network file systems cannot sync a folder
            raise
    finally:
        os.close(descriptor)


@contextmanager
def scratch_for(path: Path) -> Iterator[Path]:
    """A folder for a library that makes drafts of its own, where `remove_drafts` finds them."""
    folder = path.with_name(f".{path.name}.{os.getpid()}.scratch.tmp")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield folder
    finally:
        _remove(folder)


def remove_drafts(path: Path) -> None:
    """Remove what a killed writer of `path` left. The caller must be its only writer now."""
    for ending in ("tmp", "old"):
        for left in path.parent.glob(f".{glob.escape(path.name)}.[0-9]*.{ending}"):
            _remove(left)


def require_empty(folder: Path) -> None:
    """Refuse a place for a new folder if something would be lost there."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise OutlinevecError(f"{folder} already exists and is not empty; name a new folder")


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes, *, durable: bool = False) -> None:
    with replacing(path, durable=durable) as draft:
        draft.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError as error:
        raise OutlinevecError(f"{path} is missing; `outlinevec run` builds it") from error
    except ValueError as error:
        raise OutlinevecError(f"{path} is damaged ({error}); delete it and run again") from error


def database_damage(path: Path) -> str | None:
    """What is wrong with a SQLite file. One that is only locked or out of reach is not damaged."""
    if not path.exists() or not path.stat().st_size:
        return "it is empty" if path.exists() else "it is missing"
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as connection:
            [verdict] = connection.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.OperationalError:
        return None
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        return str(error)
    return None if verdict == "ok" else " ".join(verdict.split())


def compact_database(path: Path) -> None:
    """Rewrite a SQLite file, so that no deleted row is left in it or in its write-ahead log."""
    try:
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as connection:
            connection.execute("VACUUM")
            if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("another process is reading it")
    except sqlite3.Error as error:
        raise OutlinevecError(
            f"{path} cannot be rewritten ({error}); check the disk, run `outlinevec down`, and "
            "try again"
        ) from error


def check_format(path: Path, found: object, supported: int) -> None:
    """Refuse a stored format that this release does not know."""
    if found != supported:
        is_earlier = isinstance(found, int) and found < supported
        raise OutlinevecError(
            f"{path} has format {found}, and this release reads format {supported}; "
            + ("`outlinevec run` rebuilds it" if is_earlier else "upgrade outlinevec")
        )
