"""The corpus's vectors as a Parquet file, for a vector store."""

import json
import uuid
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from outlinevec.corpus.passages import Passage
from outlinevec.corpus.shards import stored_shards
from outlinevec.index.encoding import Former
from outlinevec.index.settings import Exported
from outlinevec.index.tables import Row, Shard
from outlinevec.models.embedder import Embedder, nonzero_unit
from outlinevec.progress import counted
from outlinevec.storage import replacing

# Users' stores are keyed by the ids, so neither this nor their recipe may change.
_NAMESPACE = uuid.UUID("6f0c8a52-3d0e-4b55-9a57-0b1f6d6c2e41")
_COLUMNS = {
    **dict.fromkeys(("id", "text", "document"), pa.string()),
    "index": pa.int32(),
    "headings": pa.list_(pa.string()),
    **dict.fromkeys(("role", "title", "source", "date", "url", "model"), pa.string()),
    "marking": pa.string(),
}


def write_vectors(
    corpus: Path, model: Embedder, unit: Exported, out: Path, without: Collection[str], had: Former
) -> int:
    """Each row's vector is `model.encode` of its text, at unit length. Return their number.

    `had` has the passages' vectors that need no encoding.
    """
    columns = {**_COLUMNS, "vector": pa.list_(pa.float32(), model.dimension)}
    schema, count = pa.schema(columns, {"model": model.version, "unit": unit}), 0
    shards = stored_shards(corpus)
    with replacing(out) as draft, pq.ParquetWriter(draft, schema, compression="zstd") as file:
        for stored in counted(shards, len(shards), "shards embedded"):
            shard = Shard.of(stored, "").without(without)
            rows = [
                {**about, **row, "model": model.version}
                for about, one in zip(shard.documents.to_pylist(), shard.by_document(), strict=True)
                for row in _rows(about, [Row(**own) for own in one.passages.to_pylist()], unit)
            ]
            if not rows:
                continue
            if unit == "passage":
                vectors = np.concatenate([*had.vectors_of(shard, lambda: model)], dtype=np.float32)
            else:
                vectors = model.encode(row["text"] for row in rows)
            flat = pa.array(nonzero_unit(vectors).ravel())
            values = [[row[name] for row in rows] for name in _COLUMNS]
            listed = pa.FixedSizeListArray.from_arrays(flat, model.dimension)
            file.write_table(pa.table([*values, listed], schema=schema))
            count += len(rows)
    return count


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
