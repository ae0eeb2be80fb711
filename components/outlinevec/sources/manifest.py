"""The manifest: the corpus as a sorted list, which changes only when the corpus does."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from outlinevec.errors import OutlinevecError
from outlinevec.storage import check_format, write_bytes

FORMAT = 1


@dataclass(frozen=True, slots=True)
class Entry:
    identity: str
    content_hash: str
    source: str
    path: str
    url: str | None = None
    date: str | None = None
    drawn_by: str | None = None  # what its split is drawn by, if that is not its identity
    ordered_by: str | None = None  # the date that it had before an upgrade, or "", if that differs

    @property
    def split_key(self) -> str:
        return self.drawn_by or self.identity

    @property
    def order_key(self) -> str:
        """Of near-copies the first is kept, with its split, so a later dating must not move it."""
        return (self.date or "") if self.ordered_by is None else self.ordered_by


def write_manifest(path: Path, entries: Iterable[Entry]) -> None:
    rows = [{"format": FORMAT}, *map(_row, sorted(entries, key=lambda entry: entry.identity))]
    content = "".join(json.dumps(row) + "\n" for row in rows).encode()
    if not path.exists() or path.read_bytes() != content:
        write_bytes(path, content)


def _row(entry: Entry) -> dict[str, object]:
    fields = asdict(entry).items()
    return {key: value for key, value in fields if value is not None or not key.endswith("_by")}


def read_manifest(path: Path) -> list[Entry]:
    if not path.exists():
        raise OutlinevecError(f"{path} is missing; run `outlinevec ingest`")
    with path.open(encoding="utf-8") as lines:
        check_format(path, json.loads(next(lines))["format"], FORMAT)
        return [Entry(**json.loads(line)) for line in lines]
