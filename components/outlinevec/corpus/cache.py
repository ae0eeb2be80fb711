"""What a step made of each shard, by a hash of all that went into it.

A rebuild is the same code with an empty cache, so the two cannot differ unless a key lacks an
input.
"""

import hashlib
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from outlinevec.storage import replacing

Files = dict[str, bytes]


class ShardCache:
    def __init__(self, folder: Path | None, version: str) -> None:
        self._folder, self._version = folder, version
        self.used: set[Path] = set()
        self.made = 0

    def get(self, inputs: object, make: Callable[[], Files]) -> Files:
        """The `repr` of `inputs` must tell apart any two that `make` would, so give no arrays."""
        if self._folder is None:
            self.made += 1
            return make()
        path = self._folder / hashlib.sha256(repr((self._version, inputs)).encode()).hexdigest()
        self.used.add(path)
        # A damaged entry is as good as none.
        with suppress(OSError, EOFError, BadZipFile, zlib.error), ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
        files = make()
        with replacing(path) as draft, ZipFile(draft, "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content, ZIP_DEFLATED, compresslevel=1)
        self.made += 1
        return files


@contextmanager
def shard_cache(folder: Path | None, version: str) -> Iterator[ShardCache]:
    """`version` stands for the code. Without a folder, nothing is kept.

    A step that succeeds leaves only the entries that it used, so none holds a removed document.
    """
    yield (cache := ShardCache(folder, version))
    for unused in set(folder.glob("*") if folder else ()) - cache.used:
        unused.unlink()
