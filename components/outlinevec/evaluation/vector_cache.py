"""Remembers a slow encoder's vectors by the hash of each text, so no text is encoded twice."""

import hashlib
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from outlinevec.evaluation.task import Encode
from outlinevec.models.embedder import Vectors

_KEPT_MODELS = 20
_TEXTS_PER_COMMIT = 512


@dataclass(frozen=True)
class VectorCache:
    folder: Path

    def wrap(self, model_hash: str, encode: Encode) -> Encode:
        """`encode` is called only for texts that the model with this hash has not seen."""
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / f"{model_hash}.db"
        path.touch()
        by_use = sorted(self.folder.glob("*.db"), key=lambda file: -file.stat().st_mtime)
        for stale in by_use[_KEPT_MODELS:]:
            stale.unlink(missing_ok=True)
        return lambda texts: _through(path, encode, texts)


def _through(path: Path, encode: Encode, texts: Sequence[str]) -> Vectors:
    if not texts:
        return encode(texts)
    keys = {text: hashlib.sha256(text.encode(errors="replace")).digest() for text in texts}
    with closing(sqlite3.connect(path, timeout=60)) as db:
        db.execute("CREATE TABLE IF NOT EXISTS vector (key BLOB PRIMARY KEY, value BLOB)")

        def stored(text: str) -> tuple[bytes] | None:
            row: tuple[bytes] | None = db.execute(
                "SELECT value FROM vector WHERE key = ?", (keys[text],)
            ).fetchone()
            return row

        rows = {text: row[0] for text in keys if (row := stored(text))}
        new = sorted(keys.keys() - rows.keys(), key=lambda text: (len(text), text))
        for start in range(0, len(new), _TEXTS_PER_COMMIT):
            part = new[start : start + _TEXTS_PER_COMMIT]
            rows.update(zip(part, map(np.ndarray.tobytes, encode(part)), strict=True))
            with db:
                db.executemany(
                    "INSERT OR REPLACE INTO vector VALUES (?, ?)",
                    [(keys[t], rows[t]) for t in part],
                )
    return np.stack([np.frombuffer(rows[text], np.float32) for text in texts])
