"""The raw store: each document's bytes, named by their SHA-256."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from outlinevec.errors import OutlinevecError
from outlinevec.storage import write_bytes


@dataclass(frozen=True)
class RawStore:
    folder: Path

    def path(self, content_hash: str) -> Path:
        return self.folder / content_hash[:2] / content_hash

    def has(self, content_hash: str) -> bool:
        """Whether its bytes are there and whole. A power cut can leave a torn file."""
        try:
            return self._digest(content_hash) == content_hash
        except FileNotFoundError:
            return False

    def require_whole(self, content_hash: str) -> Path:
        """Its path. Damaged bytes would otherwise be read as the document."""
        path = self.path(content_hash)
        if self._digest(content_hash) != content_hash:
            raise OutlinevecError(
                f"{path} is damaged (its bytes are not those of its name); `outlinevec ingest` "
                "gets it again from its source, or else delete it and run `dvc pull`"
            )
        return path

    def put(self, content: bytes, *, durable: bool = True) -> str:
        """A torn copy is replaced. Only a scratch store need not be `durable`."""
        content_hash = hashlib.sha256(content).hexdigest()
        if not self.has(content_hash):
            write_bytes(self.path(content_hash), content, durable=durable)
        return content_hash

    def _digest(self, content_hash: str) -> str:
        with self.path(content_hash).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
