"""Writes a new edition of the index. Only what the last edition lacks is read and encoded."""

import logging
import shutil
import uuid
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from outlinevec.corpus.shard_cache import Cached, shard_cache
from outlinevec.corpus.shards import read_summary, stored_shards
from outlinevec.errors import OutlinevecError
from outlinevec.index import editions, layers
from outlinevec.index.contents import Shown, Texts, code_version, contents_of
from outlinevec.index.editions import HEADER, MODEL, Edition
from outlinevec.index.layers import Former
from outlinevec.index.settings import Stored
from outlinevec.index.vectors import map_vectors, write_codes
from outlinevec.models.embedder import Embedder, model_hash
from outlinevec.progress import Counter, counted
from outlinevec.storage import remove_drafts

log = logging.getLogger(__name__)


_SENTENCES: tuple[Stored] = ("sentence",)
_SHARDS = "shards"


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
    summary, wanted = read_summary(corpus), (model, model_hash(corpus))
    current, former = None, dict[Stored, Former]()
    try:
        if current := editions.read_edition(index):
            units |= set(current.units)
            if (current.model, current.corpus) == wanted and units == set(current.units):
                _keep_only(index, current)
                return current
            for stored in current.units:
                home, same = editions.layer(index / current.name, stored), current.model == model
                former[stored] = Former.open(home, current.dimension, same_model=same)
    except (OutlinevecError, OSError, ValueError) as error:
        log.warning("the search index cannot be read, and is built again (%s)", error)
        current, former = None, {}
    try:
        _keep_only(index, current)
        folder = index / uuid.uuid4().hex
        if current and current.model == model:
            shutil.copytree(index / current.name / MODEL, folder / MODEL)
            key, dimension = current.key, current.dimension
        else:
            load().save(folder / MODEL)
            key, dimension = load().key, load().dimension
        if current and (index / current.name / _SHARDS).exists():
            shutil.copytree(index / current.name / _SHARDS, folder / _SHARDS)
        contents = _contents(folder, corpus, {"sentence", *units})
        with editions.table_writer(folder, "sentences") as table:  # which all hits are shown from
            for shard in contents["sentence"]:
                table.write(shard.read(Shown).batch(shard.read(Texts)))
        for stored in sorted(units):
            home, shards = editions.layer(folder, stored), contents[stored]
            last, progress = (
                former.get(stored, Former()),
                Counter("documents indexed", summary.documents),
            )
            rows, encoded = layers.write_vectors(home, stored, shards, last, load, progress)
            write_codes(home, map_vectors(home, rows, dimension))
            layers.write_words(home, shards, last)
            log.info(
                "search index: %d %ss, %d of them newly encoded by %s", rows, stored, encoded, key
            )
        sizes = summary.documents, summary.sentences
        edition = Edition(folder.name, *wanted, key, dimension, *sizes, sorted(units))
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


def _contents(folder: Path, corpus: Path, units: set[Stored]) -> dict[Stored, list[Cached]]:
    """Also writes each unit's tables."""
    found, shards = dict[Stored, list[Cached]](), stored_shards(corpus)
    with shard_cache(folder / _SHARDS, code_version()) as kept:
        for stored in sorted(units):
            each = counted(shards, len(shards), f"shards cut into {stored}s")
            found[stored] = [contents_of(shard, stored, kept) for shard in each]
            (home := editions.layer(folder, stored)).mkdir(exist_ok=True)
            layers.write_tables(home, stored, found[stored])
    return found
