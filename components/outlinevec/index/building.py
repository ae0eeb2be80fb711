"""Writes a new index beside the one in use. Only what that one lacks is read and encoded."""

import logging
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout
from safetensors import SafetensorError

from outlinevec.corpus.shards import stored_shards
from outlinevec.errors import OutlinevecError
from outlinevec.index.header import (
    HEADER,
    MODEL,
    NO_MODEL,
    WORDS,
    Header,
    read_header,
    write_header,
)
from outlinevec.index.queries import UnitIndex
from outlinevec.index.settings import Stored
from outlinevec.index.tables import Shard, map_table, read_shards, write_shards
from outlinevec.index.units import Former, write_vectors, write_words
from outlinevec.index.withdrawals import Withdrawn
from outlinevec.models.embedder import Embedder, model_hash
from outlinevec.models.loading import load_folder
from outlinevec.progress import counted
from outlinevec.storage import remove_drafts

log = logging.getLogger(__name__)

Load = Callable[[], Embedder]
OpenModel = Callable[[Path], Embedder]


def update_index(
    index: Path,
    corpus: Path,
    model: str,
    load: Load,
    units: Sequence[Stored] = ("sentence",),
    withdrawn: Callable[[], Withdrawn] = Withdrawn,
) -> Header:
    """`model` is the identity of what `load` gives, which is called only if it is needed.

    The units that the index has already are kept up to date too.
    """
    load = cache(load)
    with _only_writer(index):
        gone = withdrawn()  # read under the lock, so that a writer that waited is not behind
        current, stored = _rewrite(index, gone) or Header(), stored_shards(corpus)
        if model not in (NO_MODEL, current.model) and load().version in gone.models:
            log.warning("%s is out of service, so the index is by words alone", load().version)
            model = NO_MODEL
        wanted = replace(current, model=model, corpus=model_hash(corpus), without=gone.digest)
        wanted = replace(wanted, units=sorted({*current.units, *units}))
        if wanted == current:
            return current
        known = {s.digest: s for s in read_shards(index / current.name)} if current.name else {}
        shards = (
            (known.get(digest := one.digest()) or Shard.of(one, digest)).without(gone.documents)
            for one in counted(stored, len(stored), "shards read for the index")
        )
        return _write(index, wanted, shards, load, current)


def rewrite_index(
    index: Path,
    withdrawn: Callable[[], Withdrawn],
    more: Sequence[Stored] = (),
    open_model: OpenModel = load_folder,
) -> Header | None:
    """Drop what is withdrawn, and add `more` units, with nothing but the index's own files.

    An index that is damaged, or of an earlier format, is deleted.
    """
    with _only_writer(index):
        return _rewrite(index, withdrawn(), more, open_model)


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


def _rewrite(
    index: Path, gone: Withdrawn, more: Sequence[Stored] = (), open_model: OpenModel = load_folder
) -> Header | None:
    if not (current := _sound(index)):
        return None
    folder, wanted = index / current.name, replace(current, units=sorted({*current.units, *more}))
    if current.model_version(index) in gone.models:
        wanted = replace(wanted, model=NO_MODEL)
    listed = map_table(folder, "documents")["document"]
    if gone.documents and not gone.documents.isdisjoint(listed.to_pylist()):
        wanted = replace(wanted, without=None)
    elif wanted == current:
        return current
    shards = (shard.without(gone.documents) for shard in read_shards(folder))
    return _write(index, wanted, shards, cache(lambda: open_model(folder / MODEL)), current)


def _sound(index: Path) -> Header | None:
    """Whatever else is there is deleted."""
    try:
        if current := read_header(index):
            current.model_version(index)
            for stored in current.units:
                UnitIndex(index / current.name, stored, has_vectors=current.model != NO_MODEL)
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
        documents, sentences = (len(map_table(folder, n)) for n in ("documents", "sentences"))
        written, reusable = read_shards(folder), new.dimension if new.model == old.model else 0
        for stored in new.units:
            (home := folder / stored).mkdir()
            had = stored in old.units
            former = Former.open(index / old.name, stored, reusable) if had else Former()
            if new.dimension and sentences:
                write_vectors(home, stored, written, former, load, new.dimension)
            write_words(home, stored, written, former)
        new = replace(new, name=folder.name, documents=documents, sentences=sentences)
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
