"""What a vector store holds once it has taken in an exported file.

A file of changes lacks the unchanged rows. So that the next export can follow it, its footer has
the id and a digest of every row that the store then holds.
"""

import base64
import hashlib
import json
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from outlinevec.errors import OutlinevecError
from outlinevec.index.settings import Exported

COLUMNS = {
    **dict.fromkeys(("id", "text", "document"), pa.string()),
    "index": pa.int32(),
    "headings": pa.list_(pa.string()),
    **dict.fromkeys(("role", "title", "source", "date", "url", "model"), pa.string()),
    "marking": pa.string(),
}
"""They decide a row's vector too, since they have its text and its model."""

_HELD = "held-"
_ID_BYTES, _DIGEST_BYTES = 16, 8
_ROWS_IN_A_KEY = 100_000  # readers limit the length of a footer's values


@dataclass(frozen=True)
class Held:
    model: str
    unit: Exported
    digests: dict[str, bytes]  # by id


def digest_of(row: Mapping[str, Any]) -> bytes:
    values = json.dumps([row.get(name) for name in COLUMNS]).encode()
    return hashlib.shake_128(values).digest(_DIGEST_BYTES)


def footer(digests: Mapping[str, bytes]) -> dict[str, bytes]:
    packed = (uuid.UUID(name).bytes + digest for name, digest in digests.items())
    starts = range(0, len(digests) + 1, _ROWS_IN_A_KEY)
    return {
        f"{_HELD}{n}": base64.b64encode(b"".join(islice(packed, _ROWS_IN_A_KEY))) for n in starts
    }


def read_held(path: Path) -> Held:
    try:
        file = pq.ParquetFile(path)
        notes = {key.decode(): value for key, value in (file.metadata.metadata or {}).items()}
        model, unit = notes["model"].decode(), notes["unit"].decode()
        if parts := [base64.b64decode(notes[key]) for key in notes if key.startswith(_HELD)]:
            return Held(model, unit, dict(_unpacked(b"".join(parts))))
        batches = file.iter_batches(columns=[n for n in COLUMNS if n in file.schema_arrow.names])
        rows = (row for batch in batches for row in batch.to_pylist())
        return Held(model, unit, {row["id"]: digest_of(row) for row in rows})
    except (OSError, ValueError, KeyError) as error:
        raise OutlinevecError(
            f"{path} cannot be read as a file that `outlinevec vectors` wrote ({error!r:.200})"
        ) from error


def _unpacked(packed: bytes) -> Iterator[tuple[str, bytes]]:
    for start in range(0, len(packed), _ID_BYTES + _DIGEST_BYTES):
        middle = start + _ID_BYTES
        yield str(uuid.UUID(bytes=packed[start:middle])), packed[middle : middle + _DIGEST_BYTES]
