"""The index's documents and passages, whatever the model. All else in it is made from these.

Each table has a batch for each shard of the corpus, so a shard that is unchanged is only copied.
"""

import hashlib
import json
import zlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from outlinevec.corpus.passages import cut, heading_paths, opening
from outlinevec.corpus.shards import StoredShard
from outlinevec.document import Annotation

_TEXT, _TEXTS, _NUMBER = pa.string(), pa.list_(pa.string()), pa.int32()
_SCHEMAS = {
    "documents": pa.schema(
        {
            **dict.fromkeys(("document", "source", "title", "url", "date", "marking"), _TEXT),
            "day": _NUMBER,  # the date's ordinal, or 0
            "digest": _TEXT,  # of all that its rows, vectors and tags depend on
            "rows": _NUMBER,  # its passages
            "governors": pa.binary(),  # see `_packed`
            "shard": _TEXT,  # the digest of the corpus's shard, if the batch has all of that
        }
    ),
    "passages": pa.schema(
        {
            "text": _TEXT,
            "start": _NUMBER,
            "sentences": _TEXTS,
            "roles": _TEXTS,
            "headings": pa.list_(_TEXTS),
        }
    ),
}


class Row(NamedTuple):
    """A passage. The lists have an item for each sentence, with the headings that open it."""

    text: str  # what the model and BM25 read
    start: int  # its first sentence's place in the document
    sentences: list[str]
    roles: list[str]
    headings: list[list[str]]

    @property
    def body(self) -> range:
        return range(opening(self.roles), len(self.roles))

    @property
    def body_text(self) -> str:
        return " ".join(self.sentences[self.body.start :])


def rows_of(annotation: Annotation) -> list[Row]:
    paths, rows = heading_paths(annotation), []
    for passage in cut(annotation):
        own = annotation.sentences[(place := slice(passage.span.start, passage.span.stop))]
        texts, roles = [s.text for s in own], [str(s.role) for s in own]
        rows.append(Row(passage.text, place.start, texts, roles, paths[place]))
    return rows


def _packed(annotation: Annotation) -> bytes:
    """Each governor's target, kind, place or text, and the document that it is the title of.

    Such a title is left out, since it must go when its own document does.
    """
    edges = [
        (
            e.target,
            e.kind,
            "" if e.linked else e.text if e.governor is None else e.governor,
            e.linked,
        )
        for e in annotation.dependencies
        if not e.kind.startswith("window")
    ]
    return zlib.compress(json.dumps(edges).encode(), 1)


def unpacked(governors: bytes) -> list[tuple[int, str, int | str, str | None]]:
    return list(json.loads(zlib.decompress(governors)))


class Key(NamedTuple):
    """All that the word index knows of a document."""

    document: str
    source: str
    marking: str | None
    day: int
    digest: str


@dataclass(frozen=True)
class Document:
    key: Key
    passages: pa.RecordBatch

    @property
    def texts(self) -> list[str]:
        return list(self.passages["text"].to_pylist())


@dataclass(frozen=True)
class Shard:
    documents: pa.RecordBatch
    passages: pa.RecordBatch

    @classmethod
    def of(cls, shard: StoredShard, digest: str) -> "Shard":
        listed, rows = [], []
        for document in shard.documents():
            entry, annotation = document.entry, document.annotation
            own = rows_of(annotation)
            read = hashlib.sha256(repr([(r.text, r.sentences) for r in own]).encode()).hexdigest()
            day = date.fromisoformat(entry.date).toordinal() if entry.date else 0
            about = entry.source, annotation.title, entry.url, entry.date, annotation.marking
            listed.append(
                (entry.identity, *about, day, read, len(own), _packed(annotation), digest)
            )
            rows += own
        return cls(_batch("documents", listed), _batch("passages", rows))

    @property
    def digest(self) -> str | None:
        return next(iter(self.documents["shard"][:1].to_pylist()), None)

    def without(self, identities: Collection[str]) -> "Shard":
        names = self.documents["document"].to_pylist()
        stays = np.array([name not in identities for name in names], bool)
        if stays.all():
            return self
        documents, place = self.documents.filter(stays), self.documents.num_columns - 1
        return Shard(
            documents.set_column(place, "shard", pa.nulls(len(documents), _TEXT)),
            self.passages.filter(np.repeat(stays, self.documents["rows"].to_numpy())),
        )

    def by_document(self) -> list[Document]:
        keys = map(Key, *(self.documents[name].to_pylist() for name in Key._fields))
        sizes = self.documents["rows"].to_pylist()
        return list(map(Document, keys, map(self.passages.slice, accumulate([0, *sizes]), sizes)))


def _batch(name: str, rows: Sequence[Sequence[Any]]) -> pa.RecordBatch:
    schema = _SCHEMAS[name]
    return pa.record_batch([[row[n] for row in rows] for n in range(len(schema))], schema=schema)


def write_shards(folder: Path, shards: Iterable[Shard]) -> None:
    first, second = (pa.ipc.new_file(str(folder / f"{n}.arrow"), s) for n, s in _SCHEMAS.items())
    with first as documents, second as passages:
        for shard in shards:
            documents.write(shard.documents)
            passages.write(shard.passages)


def read_shards(folder: Path) -> list[Shard]:
    """They are mapped, and take no memory until they are used."""
    files = [_open(folder, name) for name in _SCHEMAS]
    return [Shard(*(f.get_batch(n) for f in files)) for n in range(files[0].num_record_batches)]


def map_table(folder: Path, name: str) -> Any:
    return _open(folder, name).read_all()


def _open(folder: Path, name: str) -> Any:
    return pa.ipc.open_file(pa.memory_map(str(folder / f"{name}.arrow")))
