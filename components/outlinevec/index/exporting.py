"""The corpus's vectors as a Parquet file, for a vector store."""

import json
import uuid
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from outlinevec.corpus.passages import Passage
from outlinevec.corpus.shards import stored_shards
from outlinevec.index.changes import COLUMNS, Held, digest_of, footer
from outlinevec.index.encoding import Former
from outlinevec.index.settings import Exported
from outlinevec.index.tables import Row, Shard
from outlinevec.models.embedder import Embedder, nonzero_unit
from outlinevec.progress import counted
from outlinevec.storage import replacing

# Users' stores are keyed by the ids, so neither this nor their recipe may change.
_NAMESPACE = uuid.UUID("6f0c8a52-3d0e-4b55-9a57-0b1f6d6c2e41")


@dataclass(frozen=True)
class Export:
    """`without` names the documents to leave out. `earlier` is what the store holds, if known."""

    unit: Exported
    without: Collection[str]
    had: Former  # the passages' vectors that need no encoding
    earlier: Held | None


class Written(NamedTuple):
    model: str
    rows: int
    deleted: int


def write_vectors(corpus: Path, model: Embedder, out: Path, export: Export) -> Written:
    """Each row's vector is `model.encode` of its text, at unit length.

    With an earlier file, only the rows that differ are written, and then the ids that are gone.
    """
    before, digests = export.earlier.digests if export.earlier else {}, dict[str, bytes]()
    # Parquet's readers fail on a null among lists of a fixed size.
    vector = pa.list_(pa.float32(), -1 if export.earlier else model.dimension)
    columns = {**COLUMNS, "vector": vector, "deleted": pa.bool_()}
    schema, count = pa.schema(columns, {"model": model.version, "unit": export.unit}), 0
    shards = stored_shards(corpus)
    with replacing(out) as draft, pq.ParquetWriter(draft, schema, compression="zstd") as file:
        for stored in counted(shards, len(shards), "shards embedded"):
            shard = Shard.of(stored, "").without(export.without)
            rows = [
                {**about, **row, "model": model.version}
                for about, one in zip(shard.documents.to_pylist(), shard.by_document(), strict=True)
                for row in _rows(about, [Row(**r) for r in one.passages.to_pylist()], export.unit)
            ]
            if export.earlier:
                digests |= {row["id"]: digest_of(row) for row in rows}
            differs = [before.get(row["id"]) != digests.get(row["id"], b"") for row in rows]
            if not (rows := list(compress(rows, differs))):
                continue
            if export.had.vectors:
                vectors = np.concatenate([*export.had.vectors_of(shard, lambda: model)])[differs]
            else:
                vectors = model.encode(row["text"] for row in rows)
            flat = pa.array(nonzero_unit(vectors.astype(np.float32)).ravel())
            values = [[row[name] for row in rows] for name in COLUMNS]
            listed = pa.FixedSizeListArray.from_arrays(flat, model.dimension).cast(vector)
            file.write_table(pa.table([*values, listed, [False] * len(rows)], schema=schema))
            count += len(rows)
        if gone := [{"id": name, "deleted": True} for name in before if name not in digests]:
            file.write_table(pa.Table.from_pylist(gone, schema))
        if export.earlier:
            file.add_key_value_metadata(footer(digests))
    return Written(model.version, count, len(gone))


def _rows(about: dict[str, Any], passages: list[Row], unit: Exported) -> Iterator[dict[str, Any]]:
    """An id stays while its document has that text, wherever in it and whatever the model."""
    seen = Counter[str]()
    names = _passage_names(passages) if unit == "passage" else iter(())
    for row in passages:
        for place in row.body[:1] if unit == "passage" else range(len(row.sentences)):
            text = row.text if unit == "passage" else row.sentences[place]
            seen[name := next(names, text)] += 1
            recipe = json.dumps([about["document"], unit, name, seen[name]])
            yield {
                "id": str(uuid.uuid5(_NAMESPACE, recipe)),
                "text": text,
                "index": row.start + place,
                "headings": row.headings[place],
                "role": row.roles[place],
            }


def _passage_names(passages: list[Row]) -> Iterator[str]:
    """Each under the headings that open its section, so that one further up can change."""
    title, opened = [], list[str]()
    for row in passages:
        if row.start == 0 and row.roles[0] == "title":
            title = row.sentences[:1]
        body = row.body if row.roles[-1] not in ("title", "heading") else range(len(row.roles), 0)
        opened = row.sentences[: body.start] or opened
        above = tuple(filter(None, dict.fromkeys([*title, *opened[-2:]])))
        yield Passage(above, tuple(row.sentences[body.start :]), body).text
