"""Remembers a slow encoder's vectors by the hash of each text, so no text is encoded twice."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outlinevec.progress import Counter

Encode = Callable[[Sequence[str]], NDArray[np.float32]]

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
        path = self.folder / f"{model_hash}.db"
        if keeping := can_write(self.folder) and can_write(path):
            self.folder.mkdir(parents=True, exist_ok=True)
            path.touch()
            by_use = sorted(self.folder.glob("*.db"), key=lambda file: -file.stat().st_mtime)
            for stale in by_use[_KEPT_MODELS:]:
                stale.unlink(missing_ok=True)
        elif not (path.exists() and path.stat().st_size):
            return encode
        through = partial(self._through, path, encode, prompt, keeping=keeping)
        return lambda texts: through(texts) if texts else encode(texts)

    def _through(
        self, path: Path, encode: Encode, prompt: str, texts: Sequence[str], *, keeping: bool
    ) -> NDArray[np.float32]:
        keys = {t: hashlib.sha256((prompt + t).encode(errors="replace")).digest() for t in texts}
        rows: dict[str, bytes] = {}
        with closing(sqlite3.connect(path, timeout=60)) as db:
            db.execute("CREATE TABLE IF NOT EXISTS vector (key BLOB PRIMARY KEY, value BLOB)")

            def lacking(wanted: Sequence[str]) -> list[str]:
                for text in wanted:
                    asked = db.execute("SELECT value FROM vector WHERE key = ?", (keys[text],))
                    rows.update((text, value) for (value,) in asked.fetchall())
                return [text for text in wanted if text not in rows]

            new = sorted(lacking(list(keys)), key=lambda text: (len(text), text))
            progress = Counter("texts encoded", len(new))
            commits = (end // _CHARACTERS_PER_COMMIT for end in accumulate(map(len, new)))
            for _, run in groupby(zip(commits, new, strict=True), lambda placed: placed[0]):
                part = [text for _, text in run]
                if still := lacking(part):  # another stage may be at the same texts
                    vectors = encode(still).astype(self.stored_as)
                    rows.update(zip(still, map(np.ndarray.tobytes, vectors), strict=True))
                    values = [(keys[text], rows[text]) for text in still if keeping]
                    with db:
                        db.executemany("INSERT OR REPLACE INTO vector VALUES (?, ?)", values)
                progress.add(len(part))
        return np.stack([np.frombuffer(rows[t], self.stored_as) for t in texts], dtype=np.float32)
