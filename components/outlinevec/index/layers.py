"""The vectors and words of one unit, sentences or passages, as a new edition is written."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import numpy as np

from outlinevec.corpus.shards import CorpusDocument
from outlinevec.index import editions
from outlinevec.index.passages import Span, cut
from outlinevec.index.settings import Stored
from outlinevec.index.vectors import VECTORS, Halves, map_vectors
from outlinevec.index.words import WordWriter, writing_words
from outlinevec.models.embedder import CONTEXT_WEIGHT, Embedder, subjects, unit
from outlinevec.structure.files import AnnotatedFiles, AnnotatedSentence

_SENTENCES_AT_ONCE = 4096
_SECTIONS = ("heading", "style", "toc")

Known = dict[str, Halves]
"""Each document's rows, by a digest of all that they depend on."""


@dataclass(frozen=True)
class Item:
    document: CorpusDocument
    sentences: list[AnnotatedSentence]

    @cached_property
    def passages(self) -> list[Span]:
        return list(cut(self.sentences))

    @property
    def day(self) -> int:
        written = self.document.entry.date
        return date.fromisoformat(written).toordinal() if written else 0

    def texts(self, stored: Stored) -> list[str]:
        return [row.text for row in (self.sentences if stored == "sentence" else self.passages)]

    def digest(self, stored: Stored) -> str:
        return self._in_context if stored == "sentence" else _digest(self.texts(stored))

    @cached_property
    def _in_context(self) -> str:
        return _digest((CONTEXT_WEIGHT, [(s.text, subjects(s)) for s in self.sentences]))


def _digest(read: object) -> str:
    return hashlib.sha256(repr(read).encode()).hexdigest()


def batches(documents: Iterator[CorpusDocument]) -> Iterator[list[Item]]:
    batch, size = [], 0
    for document in documents:
        read = AnnotatedFiles({document.entry.identity: document.annotation}, {})
        batch.append(Item(document, next(read.documents())))
        size += len(batch[-1].sentences)
        if size >= _SENTENCES_AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def headings(sentence: AnnotatedSentence) -> list[str]:
    """Outermost first. An entry of the table of contents counts where it is not found as text."""
    found = [g for g in sentence.governors if g.kind.startswith(_SECTIONS)]
    placed = sorted((g for g in found if g.index is not None), key=lambda g: g.index or 0)
    return list(dict.fromkeys(g.text for g in placed or found))


def stored_vectors(folder: Path, stored: Stored, dimension: int) -> Known:
    listed = editions.map_table(editions.layer(folder, stored), "documents")
    ends = np.cumsum(listed["rows"].to_numpy())
    vectors = map_vectors(editions.layer(folder, stored), int(ends[-1]), dimension)
    return dict(zip(listed["digest"].to_pylist(), np.split(vectors, ends[:-1]), strict=True))


@dataclass
class LayerWriter:
    stored: Stored
    known: Known
    vectors: BinaryIO
    words: WordWriter
    rows: int = 0
    encoded: int = 0

    def add(self, batch: Sequence[Item], load: Callable[[], Embedder]) -> None:
        digests = [item.digest(self.stored) for item in batch]
        new = [item for item, d in zip(batch, digests, strict=True) if d not in self.known]
        fresh = self._encode(new, load()) if new else np.empty(0, np.float16)
        self.encoded += len(fresh)
        for item, digest in zip(batch, digests, strict=True):
            texts = item.texts(self.stored)
            if (own := self.known.get(digest)) is None:
                own, fresh = fresh[: len(texts)], fresh[len(texts) :]
            self.vectors.write(own.tobytes())
            for row, text in enumerate(texts, self.rows):
                self.words.add(row, text, item.document.entry.source, item.day)
            self.rows += len(texts)

    def _encode(self, items: Sequence[Item], model: Embedder) -> Halves:
        if self.stored == "sentence":
            rows = model.encode_document([s for item in items for s in item.sentences])
        else:
            rows = unit(model.encode([text for item in items for text in item.texts("passage")]))
        return rows.astype(np.float16)


@contextmanager
def writing_layer(folder: Path, stored: Stored, known: Known) -> Iterator[LayerWriter]:
    (home := editions.layer(folder, stored)).mkdir(exist_ok=True)
    with (home / VECTORS).open("wb") as vectors, writing_words(home) as words:
        yield LayerWriter(stored, known, vectors, words)
