"""What the index needs of a shard of the corpus, whatever the model. It is worked out only once."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from outlinevec.corpus.records import Column, Record, numbers, objects
from outlinevec.corpus.shard_cache import Cached, ShardCache
from outlinevec.corpus.shards import CorpusDocument, StoredShard
from outlinevec.index.editions import SCHEMAS
from outlinevec.index.passages import Span, cut
from outlinevec.index.settings import Stored
from outlinevec.models.embedder import CONTEXT_WEIGHT, subjects
from outlinevec.structure.files import AnnotatedFiles, AnnotatedSentence

_SECTIONS = ("heading", "style", "toc")
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Item:
    document: CorpusDocument
    sentences: list[AnnotatedSentence]

    @cached_property
    def passages(self) -> list[Span]:
        return list(cut(self.sentences))

    def texts(self, stored: Stored) -> list[str]:
        return [row.text for row in (self.sentences if stored == "sentence" else self.passages)]


def versions_in(shard: StoredShard) -> dict[str, str]:
    """The hash of each document's content, by its identity."""
    file = pq.ParquetFile(shard.corpus / "documents" / shard.name)
    return dict(zip(*file.read(["document", "content_hash"]).to_pydict().values(), strict=True))


def items_of(shard: StoredShard, without: Collection[str]) -> list[Item]:
    documents = [one for one in shard.documents() if one.entry.identity not in without]
    read = AnnotatedFiles({one.entry.identity: one.annotation for one in documents}, {})
    return list(map(Item, documents, read.documents()))


def headings(sentence: AnnotatedSentence) -> list[str]:
    """Outermost first. An entry of the table of contents counts where it is not found as text."""
    found = [g for g in sentence.governors if g.kind.startswith(_SECTIONS)]
    placed = sorted((g for g in found if g.index is not None), key=lambda g: g.index or 0)
    return list(dict.fromkeys(g.text for g in placed or found))


@dataclass(frozen=True)
class Listing(Record):
    """The columns of an edition's table of documents."""

    document: Column
    source: Column
    title: Column
    url: Column
    date: Column
    marking: Column
    day: Column
    digest: Column
    rows: Column

    @classmethod
    def of(cls, items: Sequence[Item], read: Iterable[object], rows: Iterable[int]) -> Self:
        """`read` is, for each document, all that its vectors depend on."""
        entries = [item.document.entry for item in items]
        return cls(
            objects(entry.identity for entry in entries),
            objects(entry.source for entry in entries),
            objects(item.document.annotation.title for item in items),
            objects(entry.url for entry in entries),
            objects(entry.date for entry in entries),
            objects(item.document.annotation.marking for item in items),
            numbers(date.fromisoformat(e.date).toordinal() if e.date else 0 for e in entries),
            digests(read),
            numbers(rows),
        )

    def batch(self) -> pa.RecordBatch:
        return pa.record_batch(vars(self), schema=SCHEMAS["documents"])


@dataclass(frozen=True)
class Texts(Record):
    """By row."""

    texts: Column
    spans: Column  # how many sentences it has


@dataclass(frozen=True)
class Subjects(Record):
    """Many sentences have the same, so each distinct set is stored once."""

    of_sentence: Column
    sizes: Column
    texts: Column

    def by_sentence(self) -> list[tuple[str, ...]]:
        distinct = list(map(tuple, in_runs(self.texts, self.sizes)))
        return [distinct[number] for number in self.of_sentence.tolist()]


@dataclass(frozen=True)
class Shown(Record):
    roles: Column
    heading_counts: Column
    headings: Column

    def batch(self, texts: Texts) -> pa.RecordBatch:
        offsets = np.cumsum(np.pad(self.heading_counts, (1, 0)), dtype=np.int32)
        above = pa.ListArray.from_arrays(offsets, pa.array(self.headings, pa.string()))
        return pa.record_batch([self.roles, texts.texts, above], schema=SCHEMAS["sentences"])


def digests(read: Iterable[object]) -> Column:
    return objects(hashlib.sha256(repr(one).encode()).hexdigest() for one in read)


def passage_texts(passages: Iterable[Span]) -> Texts:
    spans = list(passages)
    return Texts(objects(span.text for span in spans), numbers(span.rows for span in spans))


def in_runs(values: Iterable[_Value], sizes: Column) -> list[list[_Value]]:
    remaining = iter(values)
    return [list(islice(remaining, size)) for size in sizes.tolist()]


def contents_of(
    shard: StoredShard, stored: Stored, cache: ShardCache, without: Collection[str]
) -> Cached | None:
    """None if all of its documents are left out."""
    names = list(versions_in(shard)) if without else []
    if (gone := [name for name in names if name in without]) and gone == names:
        return None
    make = _sentences if stored == "sentence" else _passages
    return cache.get((stored, shard.digest(), gone), lambda: make(items_of(shard, without)))


def code_version() -> str:
    """A hash of the library's source, on which the contents depend."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _sentences(items: list[Item]) -> Iterator[Record]:
    about = [[(s.text, subjects(s)) for s in item.sentences] for item in items]
    yield Listing.of(items, ((CONTEXT_WEIGHT, rows) for rows in about), map(len, about))
    sentences = [sentence for item in items for sentence in item.sentences]
    yield Texts(objects(s.text for s in sentences), np.ones(len(sentences), np.int32))
    distinct: dict[Any, int] = {}
    own = numbers(distinct.setdefault(texts, len(distinct)) for _, texts in chain(*about))
    yield Subjects(own, numbers(map(len, distinct)), objects(chain(*distinct)))
    above = list(map(headings, sentences))
    yield Shown(
        objects(s.role for s in sentences), numbers(map(len, above)), objects(chain(*above))
    )


def _passages(items: list[Item]) -> Iterator[Record]:
    texts = [item.texts("passage") for item in items]
    yield Listing.of(items, texts, map(len, texts))
    yield passage_texts(span for item in items for span in item.passages)
