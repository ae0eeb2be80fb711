"""The index's documents and sentences, whatever the model. All else in it is made from these.

Each table has a batch for each shard of the corpus, so a shard that is unchanged is only copied.
"""

import hashlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from outlinevec.corpus.shards import CorpusDocument, StoredShard
from outlinevec.index import passages
from outlinevec.index.passages import Span
from outlinevec.index.settings import Stored
from outlinevec.models.embedder import CONTEXT_WEIGHT, subjects
from outlinevec.structure.files import AnnotatedFiles, AnnotatedSentence

_SECTIONS = ("heading", "style", "toc")
_TEXT, _TEXTS, _NUMBER = pa.string(), pa.list_(pa.string()), pa.int32()
_SCHEMAS = {
    "documents": pa.schema(
        {
            **dict.fromkeys(("document", "source", "title", "url", "date", "marking"), _TEXT),
            "day": _NUMBER,  # the date's ordinal, or 0
            "digest": _TEXT,  # of all that its rows and vectors depend on
            "rows": _NUMBER,  # its sentences
            "shard": _TEXT,  # the digest of the corpus's shard, if the batch has all of that
        }
    ),
    "sentences": pa.schema({"role": _TEXT, "text": _TEXT, "headings": _TEXTS, "subjects": _TEXTS}),
}


def annotated(shard: StoredShard) -> list[tuple[CorpusDocument, list[AnnotatedSentence]]]:
    documents = shard.documents()
    read = AnnotatedFiles({one.entry.identity: one.annotation for one in documents}, {})
    return list(zip(documents, read.documents(), strict=True))


def headings(sentence: AnnotatedSentence) -> list[str]:
    """Outermost first. An entry of the table of contents counts where it is not found as text."""
    found = [g for g in sentence.governors if g.kind.startswith(_SECTIONS)]
    placed = sorted((g for g in found if g.index is not None), key=lambda g: g.index or 0)
    return list(dict.fromkeys(g.text for g in placed or found))


class Key(NamedTuple):
    """All that the word index knows of a document."""

    document: str
    source: str
    day: int
    digest: str


@dataclass(frozen=True)
class Document:
    key: Key
    sentences: pa.RecordBatch

    def spans(self, stored: Stored) -> list[Span]:
        roles, texts = (self.sentences[name].to_pylist() for name in ("role", "text"))
        return passages.spans(stored, zip(roles, texts, strict=True))

    def subjects(self) -> list[tuple[str, ...]]:
        return list(map(tuple, self.sentences["subjects"].to_pylist()))


@dataclass(frozen=True)
class Shard:
    documents: pa.RecordBatch
    sentences: pa.RecordBatch

    @classmethod
    def of(cls, shard: StoredShard, digest: str) -> "Shard":
        listed, rows = [], []
        for document, sentences in annotated(shard):
            entry, annotation = document.entry, document.annotation
            own = [(s.role, s.text, headings(s), subjects(s)) for s in sentences]
            read = hashlib.sha256(repr((CONTEXT_WEIGHT, passages.WORDS, own)).encode()).hexdigest()
            day = date.fromisoformat(entry.date).toordinal() if entry.date else 0
            about = entry.source, annotation.title, entry.url, entry.date, annotation.marking
            listed.append((entry.identity, *about, day, read, len(own), digest))
            rows += own
        return cls(_batch("documents", listed), _batch("sentences", rows))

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
            self.sentences.filter(np.repeat(stays, self.documents["rows"].to_numpy())),
        )

    def by_document(self) -> list[Document]:
        keys = map(Key, *(self.documents[name].to_pylist() for name in Key._fields))
        sizes = self.documents["rows"].to_pylist()
        return list(map(Document, keys, map(self.sentences.slice, accumulate([0, *sizes]), sizes)))


def _batch(name: str, rows: list[Any]) -> pa.RecordBatch:
    schema = _SCHEMAS[name]
    return pa.record_batch([[row[n] for row in rows] for n in range(len(schema))], schema=schema)


def write_shards(folder: Path, shards: Iterable[Shard]) -> None:
    first, second = (pa.ipc.new_file(str(folder / f"{n}.arrow"), s) for n, s in _SCHEMAS.items())
    with first as documents, second as sentences:
        for shard in shards:
            documents.write(shard.documents)
            sentences.write(shard.sentences)


def read_shards(folder: Path) -> list[Shard]:
    """They are mapped, and take no memory until they are used."""
    files = [_open(folder, name) for name in _SCHEMAS]
    return [Shard(*(f.get_batch(n) for f in files)) for n in range(files[0].num_record_batches)]


def map_table(folder: Path, name: str) -> Any:
    return _open(folder, name).read_all()


def _open(folder: Path, name: str) -> Any:
    return pa.ipc.open_file(pa.memory_map(str(folder / f"{name}.arrow")))
