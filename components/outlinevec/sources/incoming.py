"""Keeps new bytes out of the raw store, which DVC copies, until their marking has been read."""

import hashlib
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

from outlinevec.sources.store import RawStore


@dataclass(frozen=True)
class IncomingStore(RawStore):
    """New bytes go to the folder `incoming`.

    Those of a `withheld` hash go nowhere. It counts as stored, so that they are not fetched again.
    """

    incoming: Path
    withheld: Container[str] = ()

    def path(self, content_hash: str) -> Path:
        stored = super().path(content_hash)
        return stored if stored.exists() else self.incoming / content_hash

    def has(self, content_hash: str) -> bool:
        return content_hash in self.withheld or super().has(content_hash)

    def put(self, content: bytes, *, durable: bool = True) -> str:
        content_hash = hashlib.sha256(content).hexdigest()
        if content_hash in self.withheld:
            return content_hash
        # What waits is synced when it is admitted.
        return super().put(content, durable=durable and super().path(content_hash).exists())

    def waiting(self) -> list[Path]:
        return list(self.incoming.glob("*"))

    def admit(self, file: Path) -> None:
        """A torn file is dropped, and so is read again from its source."""
        if super().has(file.name):
            RawStore(self.folder).put(file.read_bytes())
        file.unlink()
