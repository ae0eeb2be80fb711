"""Writes a new index beside the one in use. Only what that one lacks is read and encoded."""

import hashlib
import logging
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
from filelock import FileLock, Timeout
from safetensors import SafetensorError

from outlinevec.corpus.shards import read_corpus, stored_shards
from outlinevec.errors import OutlinevecError
from outlinevec.evaluation.judgments.records import Judged
from outlinevec.index.encoding import Former, Load, write_vectors, write_words
from outlinevec.index.header import (
    HEADER,
    MODEL,
    NO_MODEL,
    WORDS,
    Header,
    read_header,
    write_header,
)
from outlinevec.index.learning import LEARNED, read_learned
from outlinevec.index.queries import open_index, open_parts
from outlinevec.index.tables import Shard, map_table, read_shards, write_shards
from outlinevec.index.tag_table import (
    TAGS,
    empty_table,
    keys_of,
    marks_of,
    read_tags,
    row_of,
    write_tags,
)
from outlinevec.index.withdrawals import Withdrawn
from outlinevec.models.embedder import model_hash
from outlinevec.models.loading import load_folder
from outlinevec.progress import counted
from outlinevec.storage import remove_drafts

if TYPE_CHECKING:
    from outlinevec.tagging.tagger import Tagger

log = logging.getLogger(__name__)


def update_index(
    index: Path,
    corpus: Path,
    model: str,
    load: Load,
    withdrawn: Callable[[], Withdrawn] = Withdrawn,
) -> Header:
    """`model` is the identity of what `load` gives, which is called only if it is needed."""
    load = cache(load)
    with _only_writer(index):
        gone = withdrawn()  # read under the lock, so that a writer that waited is not behind
        current, stored = _rewrite(index, gone) or Header(), stored_shards(corpus)
        if model not in (NO_MODEL, current.model) and load().version in gone.models:
            log.warning("%s is out of service, so the index is by words alone", load().version)
            model = NO_MODEL
        wanted = replace(current, model=model, corpus=model_hash(corpus), without=gone.digest)
        if wanted == current:
            return current
        known = {s.digest: s for s in read_shards(index / current.name)} if current.name else {}
        shards = (
            (known.get(digest := one.digest()) or Shard.of(one, digest)).without(gone.documents)
            for one in counted(stored, len(stored), "shards read for the index")
        )
        return _write(index, wanted, shards, load, current)


def rewrite_index(index: Path, withdrawn: Callable[[], Withdrawn]) -> Header | None:
    """Drop what is withdrawn, with nothing but the index's own files.

    An index that is damaged, or of an earlier format, is deleted.
    """
    with _only_writer(index):
        return _rewrite(index, withdrawn())


def teach_index(index: Path, judged: Judged, withdrawn: Callable[[], Withdrawn]) -> None:
    """What it learns lies in the folder of the rows, and goes whenever those are rewritten."""
    digests = " ".join(sorted(judged.digests()))
    digest = digests and hashlib.sha256(digests.encode()).hexdigest()
    with _only_writer(index):
        header = read_header(index)
        if not (header and header.dimension) or read_learned(index / header.name)[1] == digest:
            return
        if digest and (learned := open_index(index, withdrawn()).ranker.taught(judged).learned):
            learned.save(index / header.name, digest)
            log.info("search has learned from %d judged questions", len(learned.questions))
        else:
            (index / header.name / LEARNED).unlink(missing_ok=True)


def tag_index(index: Path, corpus: Path, key: str, open_tagger: Callable[[], "Tagger"]) -> None:
    """Tag what the index has and the tagger named by `key` has not read. No key drops the tags.

    That may take long, so it takes the lock only to write.
    """
    with _only_writer(index):
        header = read_header(index)
        if not header or header.corpus != model_hash(corpus):
            return
        if not key:
            (index / header.name / TAGS).unlink(missing_ok=True)
            return
        table, listed = read_tags(index / header.name), map_table(index / header.name, "documents")
    open_tagger = cache(open_tagger)
    if is_new := table is None or table.schema.metadata[b"key"] != key.encode():
        table = empty_table(open_tagger(), key)
    wanted = dict(set(keys_of(listed)).difference(keys_of(table)))
    if not (wanted or is_new):
        return
    parts = [table]
    documents = (one for one in read_corpus(corpus) if one.entry.identity in wanted)
    for one in counted(documents, len(wanted), "documents tagged"):
        name, marks = one.entry.identity, list(marks_of(open_tagger(), one.annotation))
        parts.append(row_of(name, wanted[name], marks))
    with _only_writer(index):
        if (now := read_header(index)) and now.corpus == header.corpus == model_hash(corpus):
            write_tags(index / now.name, pa.concat_tables(parts))


@contextmanager
def _only_writer(index: Path) -> Iterator[None]:
    index.mkdir(parents=True, exist_ok=True)
    lock = FileLock(index / "writer.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("waiting for another process to finish the search index")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _rewrite(index: Path, gone: Withdrawn) -> Header | None:
    if not (current := _sound(index)):
        return None
    folder, wanted = index / current.name, current
    if current.model_version(index) in gone.models:
        wanted = replace(wanted, model=NO_MODEL)
    listed = map_table(folder, "documents")["document"]
    if gone.documents and not gone.documents.isdisjoint(listed.to_pylist()):
        wanted = replace(wanted, without=None)
    elif wanted == current:
        return current
    shards = (shard.without(gone.documents) for shard in read_shards(folder))
    return _write(index, wanted, shards, lambda: load_folder(folder / MODEL), current)


def _sound(index: Path) -> Header | None:
    """Whatever else is there is deleted."""
    try:
        if current := read_header(index):
            current.model_version(index)
            open_parts(index / current.name, has_vectors=current.model != NO_MODEL)
            read_tags(index / current.name)
    except (OutlinevecError, OSError, ValueError, SafetensorError) as error:
        log.warning("the search index cannot be read, and is built again (%s)", error)
        current = None
    _keep_only(index, current)
    return current


def _write(index: Path, new: Header, shards: Iterable[Shard], load: Load, old: Header) -> Header:
    try:
        (folder := index / uuid.uuid4().hex).mkdir()
        if new.model == NO_MODEL:
            new = replace(new, key=WORDS, dimension=0)
        elif new.model == old.model:
            shutil.copytree(index / old.name / MODEL, folder / MODEL)
        else:
            load().save(folder / MODEL)
            new = replace(new, key=load().key, dimension=load().dimension)
        write_shards(folder, shards)
        documents, passages = (len(map_table(folder, n)) for n in ("documents", "passages"))
        reusable = new.dimension if new.model == old.model else 0
        former = Former.open(index / old.name, reusable) if old.name else Former()
        if new.dimension and passages:
            write_vectors(folder, former, load, new.dimension)
        write_words(folder, former)
        if old.name and (tags := read_tags(index / old.name)) is not None:
            write_tags(folder, tags)
        new = replace(new, name=folder.name, documents=documents, passages=passages)
        write_header(index, new)
        return new
    finally:
        # Read again, since an interruption may come just after the header is replaced.
        _keep_only(index, read_header(index))


def _keep_only(index: Path, header: Header | None) -> None:
    """A reader that has a folder open keeps its files until it ends."""
    remove_drafts(index / HEADER)
    if header is None:
        (index / HEADER).unlink(missing_ok=True)
    for folder in index.iterdir():
        if folder.is_dir() and not (header and folder.name == header.name):
            shutil.rmtree(folder)
