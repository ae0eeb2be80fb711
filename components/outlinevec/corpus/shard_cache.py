"""What a step made of each shard, by a hash of all that went into it.

A rebuild is the same code with an empty cache, so the two cannot differ unless a key lacks an
input.
"""

import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from zipfile import BadZipFile, ZipFile

import pyarrow as pa

from outlinevec.corpus.records import Record
from outlinevec.storage import replacing

_Kind = TypeVar("_Kind", bound=Record)
_COMPRESSED = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
_HERE = pa.ipc.IpcReadOptions(use_threads=False)


@dataclass(frozen=True)
class Cached:
    """Some records, one of each kind. They stay on the disk until they are read."""

    path: Path

    def read(self, kind: type[_Kind]) -> _Kind:
        with ZipFile(self.path) as archive:
            return kind.of_table(
                pa.ipc.open_stream(archive.read(kind.__name__), options=_HERE).read_all()
            )

    def write(self, records: Iterable[Record]) -> None:
        with replacing(self.path) as draft, ZipFile(draft, "w") as archive:
            for record in records:
                table, sink = record.table(), pa.BufferOutputStream()
                with pa.ipc.new_stream(sink, table.schema, options=_COMPRESSED) as stream:
                    stream.write_table(table)
                archive.writestr(type(record).__name__, sink.getvalue().to_pybytes())

    def is_whole(self) -> bool:
        try:
            with ZipFile(self.path) as archive:
                return archive.testzip() is None
        except (OSError, BadZipFile):  # a damaged entry is as good as none
            return False


class ShardCache:
    def __init__(self, folder: Path, version: str) -> None:
        self._folder, self._version = folder, version
        self.used: set[Path] = set()
        self.made = 0

    def get(self, inputs: object, make: Callable[[], Iterable[Record]]) -> Cached:
        """The `repr` of `inputs` must tell apart any two that `make` would, so give no arrays."""
        key = hashlib.sha256(repr((self._version, inputs)).encode()).hexdigest()
        cached = Cached(self._folder / key)
        if cached.path not in self.used and not cached.is_whole():
            cached.write(make())
            self.made += 1
        self.used.add(cached.path)
        return cached


@contextmanager
def shard_cache(folder: Path | None = None, version: str = "") -> Iterator[ShardCache]:
    """`version` stands for the code. Without a folder, nothing is kept.

    A step that succeeds leaves only the entries that it used, so none holds a removed document.
    """
    home = folder or Path(tempfile.mkdtemp())
    home.mkdir(parents=True, exist_ok=True)
    try:
        yield (cache := ShardCache(home, version))
        for unused in set(home.iterdir()) - cache.used:
            unused.unlink()
    finally:
        if folder is None:
            shutil.rmtree(home)
