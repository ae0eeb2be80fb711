"""Writes a new edition of the index. Only what the last edition lacks is encoded."""

import hashlib
import logging
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
from filelock import FileLock, Timeout

from outlinevec.corpus.shards import CorpusDocument, read_corpus, read_summary
from outlinevec.errors import OutlinevecError
from outlinevec.index import editions
from outlinevec.index.editions import HEADER, MODEL, SCHEMAS, Edition
from outlinevec.index.vectors import VECTORS, Halves, map_vectors, write_codes
from outlinevec.index.words import writing_words
from outlinevec.models.embedder import CONTEXT_WEIGHT, Embedder, model_hash, subjects
from outlinevec.progress import counted
from outlinevec.storage import remove_drafts
from outlinevec.structure.files import AnnotatedFiles, AnnotatedSentence

log = logging.getLogger(__name__)

_SENTENCES_AT_ONCE = 4096
_SECTIONS = ("heading", "style", "toc")


@dataclass(frozen=True)
class _Item:
    document: CorpusDocument
    sentences: list[AnnotatedSentence]
    digest: str


def update_index(index: Path, corpus: Path, model: str, load: Callable[[], Embedder]) -> Edition:
    """`model` is the identity of what `load` gives, which is called only if it is needed."""
    index.mkdir(parents=True, exist_ok=True)
    lock = FileLock(index / "writer.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("waiting for another process to finish the search index")
        lock.acquire()
    try:
        return _update(index, corpus, model, cache(load))
    finally:
        lock.release()


def _update(index: Path, corpus: Path, model: str, load: Callable[[], Embedder]) -> Edition:
    total, corpus_hash = read_summary(corpus).documents, model_hash(corpus)
    current, known = None, {}
    try:
        current = editions.read_edition(index)
        if current and current.model == model and current.corpus != corpus_hash:
            known = _stored_vectors(index / current.name, current)
    except (OutlinevecError, OSError, ValueError) as error:
        log.warning("the search index cannot be read, and is built again (%s)", error)
        current = None
    try:
        _keep_only(index, current)
        if current and (current.model, current.corpus) == (model, corpus_hash):
            return current
        folder = index / uuid.uuid4().hex
        if current and known:
            shutil.copytree(index / current.name / MODEL, folder / MODEL)
            key, dimension = current.key, current.dimension
        else:
            load().save(folder / MODEL)
            key, dimension = load().key, load().dimension
        documents = counted(read_corpus(corpus), total, "documents indexed")
        rows, encoded = _write_rows(folder, documents, known, load)
        write_codes(folder, map_vectors(folder, rows, dimension))
        edition = Edition(folder.name, model, corpus_hash, key, dimension, total, rows)
        editions.publish(index, edition)
        log.info("search index: %d sentences, %d of them newly encoded by %s", rows, encoded, key)
        return edition
    finally:
        # Read again, since an interruption may come just after the header is replaced.
        _keep_only(index, editions.read_edition(index))


def _keep_only(index: Path, edition: Edition | None) -> None:
    """A reader that has an edition open keeps its files until it ends."""
    remove_drafts(index / HEADER)
    if edition is None:
        (index / HEADER).unlink(missing_ok=True)
    for folder in index.iterdir():
        if folder.is_dir() and not (edition and folder.name == edition.name):
            shutil.rmtree(folder)


def _stored_vectors(folder: Path, edition: Edition) -> dict[str, Halves]:
    documents = editions.map_table(folder, "documents")
    vectors = map_vectors(folder, edition.sentences, edition.dimension)
    parts = np.split(vectors, np.cumsum(documents["rows"].to_numpy())[:-1])
    return dict(zip(documents["digest"].to_pylist(), parts, strict=True))


def _write_rows(
    folder: Path,
    documents: Iterable[CorpusDocument],
    known: dict[str, Halves],
    load: Callable[[], Embedder],
) -> tuple[int, int]:
    """Return how many sentences there are, and how many were encoded."""
    rows = encoded = 0
    described = []
    with (
        (folder / VECTORS).open("wb") as vectors,
        editions.table_writer(folder, "sentences") as table,
        writing_words(folder) as words,
    ):
        for batch in _batches(documents):
            new = [s for item in batch if item.digest not in known for s in item.sentences]
            fresh = load().encode_document(new) if new else np.empty(0)
            encoded += len(new)
            for item in batch:
                entry, count = item.document.entry, len(item.sentences)
                if (own := known.get(item.digest)) is None:
                    own, fresh = fresh[:count].astype(np.float16), fresh[count:]
                vectors.write(own.tobytes())
                day = date.fromisoformat(entry.date).toordinal() if entry.date else 0
                for row, sentence in enumerate(item.sentences, rows):
                    words.add(row, sentence.text, entry.source, day)
                rows += count
                about = entry.identity, entry.source, item.document.annotation.title, entry.url
                described.append((*about, entry.date, day, item.digest, count))
            shown = ((s.role, s.text, _headings(s)) for item in batch for s in item.sentences)
            table.write(_columns("sentences", shown))
    with editions.table_writer(folder, "documents") as table:
        table.write(_columns("documents", described))
    return rows, encoded


def _columns(name: str, rows: Iterable[tuple[object, ...]]) -> pa.RecordBatch:
    return pa.record_batch(list(zip(*rows, strict=True)), schema=SCHEMAS[name])


def _batches(documents: Iterable[CorpusDocument]) -> Iterator[list[_Item]]:
    batch, size = [], 0
    for document in documents:
        (sentences,) = AnnotatedFiles(
            {document.entry.identity: document.annotation}, {}
        ).documents()
        read = repr((CONTEXT_WEIGHT, [(s.text, subjects(s)) for s in sentences]))
        batch.append(_Item(document, sentences, hashlib.sha256(read.encode()).hexdigest()))
        size += len(sentences)
        if size >= _SENTENCES_AT_ONCE:
            yield batch
            batch, size = [], 0
    if size:
        yield batch


def _headings(sentence: AnnotatedSentence) -> list[str]:
    """Outermost first. An entry of the table of contents counts where it is not found as text."""
    found = [g for g in sentence.governors if g.kind.startswith(_SECTIONS)]
    placed = sorted((g for g in found if g.index is not None), key=lambda g: g.index or 0)
    return list(dict.fromkeys(g.text for g in placed or found))
