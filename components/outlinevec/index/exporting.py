"""The corpus's vectors as a Parquet file, for a vector store."""

import json
import uuid
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from outlinevec.corpus.shards import CorpusDocument, stored_shards
from outlinevec.index.passages import opening, spans
from outlinevec.index.settings import Stored
from outlinevec.index.tables import annotated, headings
from outlinevec.models.embedder import Embedder, nonzero_unit
from outlinevec.progress import counted
from outlinevec.storage import replacing
from outlinevec.structure.files import AnnotatedSentence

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
                (*row, model.version, document.annotation.marking)
                for document, sentences in annotated(shard)
                if document.entry.identity not in without
                for row in _rows(document, sentences, stored)
            ]
            if rows:
                values = list(zip(*rows, strict=True))
                flat = pa.array(nonzero_unit(model.encode(values[1])).ravel())
                vectors = pa.FixedSizeListArray.from_arrays(flat, model.dimension)
                file.write_table(pa.table([*values, vectors], schema=schema))
            count += len(rows)
    return count


def _rows(
    document: CorpusDocument, sentences: list[AnnotatedSentence], stored: Stored
) -> Iterator[tuple[object, ...]]:
    """An id stays while its document has that text, wherever in it and whatever the model."""
    entry, seen, start = document.entry, Counter[str](), 0
    for span in spans(stored, ((sentence.role, sentence.text) for sentence in sentences)):
        own, text = sentences[start : (start := start + span.rows)], span.text
        first = own[opening([sentence.role for sentence in own])]
        seen[text] += 1
        name = uuid.uuid5(_NAMESPACE, json.dumps([entry.identity, stored, text, seen[text]]))
        about = document.annotation.title, entry.source, entry.date, entry.url
        yield str(name), text, entry.identity, first.index, headings(first), first.role, *about
