"""Remembers a slow encoder's vectors by the hash of each text, so no text is encoded twice."""

import hashlib
import os
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass
from itertools import accumulate, chain, groupby
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from outlinevec.progress import Counter

Encode = Callable[[Sequence[str]], NDArray[np.float32]]
EncodeEach = Callable[[Iterable[list[str]]], Iterable[NDArray[np.float32]]]
"""From batches of texts to their vectors, in order. It may take many before it gives the first."""

_KEPT_MODELS = 20
_CHARACTERS_PER_COMMIT = 100_000


def can_write(path: Path) -> bool:
    """Whether it may be changed, or be made if it is not there."""
    return os.access(next(place for place in (path, *path.parents) if place.exists()), os.W_OK)


@dataclass(frozen=True)
class VectorCache:
    folder: Path
    stored_as: type[np.floating[Any]] = np.float32

    @property
    def bases(self) -> "VectorCache":
        """For the frozen part that models share. It holds a whole corpus, so at half the size."""
        return VectorCache(self.folder / "bases", np.float16)

    def wrap(self, model_hash: str, encode: Encode, prompt: str = "") -> Encode:
        """`encode` is called only for texts that this model has not seen with this prompt.

        A read-only cache gives what it has, and keeps nothing.
        """
        if (table := self._table(model_hash, prompt)) is None:
            return encode
        return lambda texts: table.through(encode, texts) if texts else encode(texts)

    def fill(
        self, model_hash: str, encode: EncodeEach, prompt: str, shards: Iterable[Sequence[str]]
    ) -> None:
        """Store what a wrapped encoder would for each of these shards in turn."""
        if (table := self._table(model_hash, prompt)) and table.writable:
            table.fill(encode, shards)

    def _table(self, model_hash: str, prompt: str) -> "_Table | None":
        path = self.folder / f"{model_hash}.db"
        if writable := can_write(self.folder) and can_write(path):
            self.folder.mkdir(parents=True, exist_ok=True)
            path.touch()
            by_use = sorted(self.folder.glob("*.db"), key=lambda file: -file.stat().st_mtime)
            for stale in by_use[_KEPT_MODELS:]:
                stale.unlink(missing_ok=True)
                stale.with_suffix(".lock").unlink(missing_ok=True)
        elif not (path.exists() and path.stat().st_size):
            return None
        return _Table(path, prompt, self.stored_as, writable)


@dataclass(frozen=True)
class _Table:
    """Each batch is committed as it comes, so work that is interrupted goes on where it stopped."""

    path: Path
    prompt: str
    stored_as: type[np.floating[Any]]
    writable: bool

    def through(self, encode: Encode, texts: Sequence[str]) -> NDArray[np.float32]:
        rows = self._read(wanted := set(texts))
        if wanted - rows.keys():
            # A stage that wants the same texts would otherwise encode them in step with this one.
            with FileLock(self.path.with_suffix(".lock")) if self.writable else nullcontext():
                rows |= self._read(wanted - rows.keys())
                progress = Counter("texts encoded", len(wanted) - len(rows))
                for batch in _batches(wanted - rows.keys()):
                    rows |= self._write(batch, encode(batch))
                    progress.add(len(batch))
        return np.stack([np.frombuffer(rows[t], self.stored_as) for t in texts], dtype=np.float32)

    def fill(self, encode: EncodeEach, shards: Iterable[Sequence[str]]) -> None:
        sent = deque[list[str]]()

        def batches() -> Iterator[list[str]]:
            for texts in shards:
                wanted = set(texts).difference(chain(*sent))
                for batch in _batches(wanted - self._read(wanted).keys()):
                    sent.append(batch)
                    yield batch

        for vectors in encode(batches()):
            self._write(sent.popleft(), vectors)

    def _read(self, texts: Iterable[str]) -> dict[str, bytes]:
        select = "SELECT value FROM vector WHERE key = ?"
        with closing(self._connect()) as db:
            return {t: value for t in texts for (value,) in db.execute(select, (self._key(t),))}

    def _write(self, texts: list[str], vectors: NDArray[np.float32]) -> dict[str, bytes]:
        rows = dict(
            zip(texts, map(np.ndarray.tobytes, vectors.astype(self.stored_as)), strict=True)
        )
        if self.writable:
            with closing(self._connect()) as db, db:
                values = ((self._key(text), value) for text, value in rows.items())
                db.executemany("INSERT OR REPLACE INTO vector VALUES (?, ?)", values)
        return rows

    def _key(self, text: str) -> bytes:
        return hashlib.sha256((self.prompt + text).encode(errors="replace")).digest()

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self.path, timeout=60)
        db.execute("CREATE TABLE IF NOT EXISTS vector (key BLOB PRIMARY KEY, value BLOB)")
        return db


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    """Of like lengths, and the same wherever they are encoded."""
    ordered = sorted(texts, key=lambda text: (len(text), text))
    commits = (end // _CHARACTERS_PER_COMMIT for end in accumulate(map(len, ordered)))
    for _, run in groupby(zip(commits, ordered, strict=True), lambda placed: placed[0]):
        yield [text for _, text in run]
