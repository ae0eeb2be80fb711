"""What a command would remove, so that it can be shown before anything is."""

import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Removal:
    """`paths` are its files and folders on this machine, and `elsewhere` its bytes in a bucket.

    A step of bookkeeping has no `what`, and is not shown.
    """

    what: str
    apply: Callable[[], object]
    paths: Sequence[Path] = ()
    elsewhere: int = 0

    @classmethod
    def of_paths(cls, what: str, paths: Iterable[Path]) -> "list[Removal]":
        """An empty list if there are no such paths."""
        found = [path for path in paths if os.path.lexists(path)]
        return [cls(what, lambda: list(map(remove, found)), found)] if found else []


def remove(path: Path) -> None:
    """A linked folder is emptied: it may be a cache that its owner moved to another disk."""
    if path.is_symlink() and path.is_dir():
        for inner in path.iterdir():
            shutil.rmtree(inner) if inner.is_dir() and not inner.is_symlink() else inner.unlink()
    elif path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def freed(removals: Sequence[Removal]) -> int:
    """A file that has a hard link elsewhere frees nothing."""
    files = {file for one in removals for path in one.paths for file in _files(path)}
    links = Counter((s.st_dev, s.st_ino, s.st_nlink, s.st_size) for s in map(os.lstat, files))
    here = sum(size for (_, _, all_links, size), count in links.items() if count == all_links)
    return here + sum(one.elsewhere for one in removals)


def _files(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    for home, _, names in os.walk(path):
        yield from (Path(home, name) for name in names)
