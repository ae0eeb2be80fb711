"""Writes a new edition of the index. Only what the last edition lacks is encoded."""

import logging
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pyarrow as pa
from filelock import FileLock, Timeout

from outlinevec.corpus.shards import CorpusDocument, read_corpus, read_summary
from outlinevec.errors import OutlinevecError
from outlinevec.index import editions
from outlinevec.index.editions import HEADER, MODEL, SCHEMAS, Edition
from outlinevec.index.layers import (
    Item,
    Known,
    LayerWriter,
    batches,
    headings,
    stored_vectors,
    writing_layer,
)
from outlinevec.index.settings import Stored
from outlinevec.index.vectors import map_vectors, write_codes
from outlinevec.models.embedder import Embedder, model_hash
from outlinevec.progress import counted
from outlinevec.storage import remove_drafts

log = logging.getLogger(__name__)


_SENTENCES: tuple[Stored] = ("sentence",)


def update_index(
    index: Path,
    corpus: Path,
    model: str,
    load: Callable[[], Embedder],
    units: Sequence[Stored] = _SENTENCES,
) -> Edition:
    """`model` is the identity of what `load` gives, which is called only if it is needed.

    The units that the index has already are kept up to date too.
    """
    index.mkdir(parents=True, exist_ok=True)
    lock = FileLock(index / "writer.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("waiting for another process to finish the search index")
        lock.acquire()
    try:
        return _update(index, corpus, model, cache(load), set(units))
    finally:
        lock.release()


def _update(
    index: Path, corpus: Path, model: str, load: Callable[[], Embedder], units: set[Stored]
) -> Edition:
    total, corpus_hash = read_summary(corpus).documents, model_hash(corpus)
    current, known, wanted = None, dict[Stored, Known](), (model, corpus_hash)
    try:
        if current := editions.read_edition(index):
            units |= set(current.units)
            if (current.model, current.corpus) == wanted and units == set(current.units):
                _keep_only(index, current)
                return current
        if current and current.model == model:
            former = index / current.name
            known = {u: stored_vectors(former, u, current.dimension) for u in current.units}
    except (OutlinevecError, OSError, ValueError) as error:
        log.warning("the search index cannot be read, and is built again (%s)", error)
        current = None
    try:
        _keep_only(index, current)
        folder = index / uuid.uuid4().hex
        if current and known:
            shutil.copytree(index / current.name / MODEL, folder / MODEL)
            key, dimension = current.key, current.dimension
        else:
            load().save(folder / MODEL)
            key, dimension = load().key, load().dimension
        documents = counted(read_corpus(corpus), total, "documents indexed")
        with ExitStack() as stack:
            writing = (writing_layer(folder, u, known.get(u, {})) for u in sorted(units))
            layers = list(map(stack.enter_context, writing))
            sentences = _write_rows(folder, iter(documents), layers, load)
        for one in layers:
            home = editions.layer(folder, one.stored)
            write_codes(home, map_vectors(home, one.rows, dimension))
            counts = one.rows, one.stored, one.encoded
            log.info("search index: %d %ss, %d of them newly encoded by %s", *counts, key)
        edition = Edition(folder.name, *wanted, key, dimension, total, sentences, sorted(units))
        editions.publish(index, edition)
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


def _write_rows(
    folder: Path,
    documents: Iterator[CorpusDocument],
    layers: list[LayerWriter],
    load: Callable[[], Embedder],
) -> int:
    """Return how many sentences there are. Hits are shown from those, whatever their unit."""
    described: dict[Stored, list[tuple[object, ...]]] = {"sentence": []}
    described |= {one.stored: [] for one in layers}
    spans, sentences = [], 0
    with editions.table_writer(folder, "sentences") as table:
        for batch in batches(documents):
            for one in layers:
                one.add(batch, load)
            for stored, rows in described.items():
                rows += (_described(item, stored) for item in batch)
            if "passage" in described:
                spans += [(span.rows,) for item in batch for span in item.passages]
            shown = [(s.role, s.text, headings(s)) for item in batch for s in item.sentences]
            if shown:
                table.write(_columns("sentences", shown))
            sentences += len(shown)
    for stored, rows in described.items():
        with editions.table_writer(editions.layer(folder, stored), "documents") as table:
            table.write(_columns("documents", rows))
    if spans:
        with editions.table_writer(editions.layer(folder, "passage"), "spans") as table:
            table.write(_columns("spans", spans))
    return sentences


def _described(item: Item, stored: Stored) -> tuple[object, ...]:
    entry = item.document.entry
    about = entry.identity, entry.source, item.document.annotation.title, entry.url, entry.date
    return (*about, item.day, item.digest(stored), len(item.texts(stored)))


def _columns(name: str, rows: Iterable[tuple[object, ...]]) -> pa.RecordBatch:
    return pa.record_batch(list(zip(*rows, strict=True)), schema=SCHEMAS[name])
