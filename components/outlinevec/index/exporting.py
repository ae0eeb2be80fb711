"""The corpus's vectors as a Parquet file, for a vector store."""

import json
import uuid
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from outlinevec.corpus.shards import stored_shards
from outlinevec.index.contents import Item, headings, items_of
from outlinevec.index.passages import opening
from outlinevec.index.settings import Stored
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
    corpus: Path, model: Embedder, stored: Stored, out: Path, without: Collection[str]
) -> int:
    """Each row's vector is `model.encode` of its text, at unit length. Return their number."""
    columns = {**_COLUMNS, "vector": pa.list_(pa.float32(), model.dimension)}
    schema, count = pa.schema(columns, {"model": model.version, "unit": stored}), 0
    shards = stored_shards(corpus)
    with replacing(out) as draft, pq.ParquetWriter(draft, schema, compression="zstd") as file:
        for shard in counted(shards, len(shards), "shards embedded"):
            rows = [
                (*row, model.version, item.document.annotation.marking)
                for item in items_of(shard, without)
                for row in _rows(item, stored)
            ]
            if rows:
                values = list(zip(*rows, strict=True))
                flat = pa.array(nonzero_unit(model.encode(values[1])).ravel())
                vectors = pa.FixedSizeListArray.from_arrays(flat, model.dimension)
                file.write_table(pa.table([*values, vectors], schema=schema))
            count += len(rows)
    return count


def _rows(item: Item, stored: Stored) -> Iterator[tuple[object, ...]]:
    """An id stays while its document has that text, wherever in it and whatever the model."""
    entry, seen, start = item.document.entry, Counter[str](), 0
    sizes = [span.rows for span in item.passages] if stored == "passage" else None
    for place, text in enumerate(item.texts(stored)):
        own = item.sentences[start : (start := start + (sizes[place] if sizes else 1))]
        first = own[opening([sentence.role for sentence in own])]
        seen[text] += 1
        name = uuid.uuid5(_NAMESPACE, json.dumps([entry.identity, stored, text, seen[text]]))
        about = item.document.annotation.title, entry.source, entry.date, entry.url
        yield str(name), text, entry.identity, first.index, headings(first), first.role, *about
