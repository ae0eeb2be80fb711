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
        return self.path(content_hash).exists()

    def require_whole(self, content_hash: str) -> Path:
        """Its path. Damaged bytes would otherwise be read as the document."""
        with (path := self.path(content_hash)).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != content_hash:
                raise OutlinevecError(
                    f"{path} is damaged (its bytes are not those of its name); delete it, and "
                    "`outlinevec ingest` or `dvc pull` gets it again"
                )
        return path

    def put(self, content: bytes) -> str:
        content_hash = hashlib.sha256(content).hexdigest()
        if not self.has(content_hash):
            write_bytes(self.path(content_hash), content)
        return content_hash
