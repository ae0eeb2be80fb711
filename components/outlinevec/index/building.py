"""Writes a new edition of the index. Only what the last edition lacks is read and encoded."""

import logging
import shutil
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout
from safetensors import SafetensorError

from outlinevec.corpus.shard_cache import Cached, ShardCache, shard_cache
from outlinevec.corpus.shards import stored_shards
from outlinevec.errors import OutlinevecError
from outlinevec.index import editions, layers
from outlinevec.index.contents import Listing, Shown, Texts, code_version, contents_of
from outlinevec.index.copying import contents_of_edition
from outlinevec.index.editions import HEADER, MODEL, NO_MODEL, RECIPE, WORDS, Edition
from outlinevec.index.layers import Former
from outlinevec.index.queries import Layer
from outlinevec.index.settings import Stored
from outlinevec.index.vectors import map_vectors, write_codes
from outlinevec.index.withdrawals import Withdrawn
from outlinevec.models.embedder import Embedder, model_hash
from outlinevec.models.loading import load_folder
from outlinevec.progress import Counter, counted
from outlinevec.storage import remove_drafts

log = logging.getLogger(__name__)


_SENTENCES: tuple[Stored] = ("sentence",)
_SHARDS = "shards"

Contents = Callable[[Stored, ShardCache], list[Cached]]
Load = Callable[[], Embedder]
OpenModel = Callable[[Path], Embedder]


@dataclass(frozen=True)
class _Plan:
    """What an edition is made of. The fields are those of `Edition`."""

    model: str
    corpus: str
    without: str | None
    recipe: int
    units: frozenset[Stored]

    @classmethod
    def of(cls, made: Edition) -> "_Plan":
        return cls(made.model, made.corpus, made.without, made.recipe, frozenset(made.units))


def update_index(
    index: Path,
    corpus: Path,
    model: str,
    load: Load,
    units: Sequence[Stored] = _SENTENCES,
    withdrawn: Callable[[], Withdrawn] = Withdrawn,
) -> Edition:
    """`model` is the identity of what `load` gives, which is called only if it is needed.

    The units that the index has already are kept up to date too.
    """
    load = cache(load)
    with _only_writer(index):
        gone = withdrawn()  # read under the lock, so that a writer that waited is not behind
        current, shards = _rewrite(index, gone), stored_shards(corpus)
        is_new = model != NO_MODEL and not (current and current.model == model)
        if is_new and load().version in gone.models:
            log.warning("%s is out of service, so the index is by words alone", load().version)
            model = NO_MODEL
        wanted = frozenset([*units, *(current.units if current else ())])
        plan = _Plan(model, model_hash(corpus), gone.digest, RECIPE, wanted)
        if current and _Plan.of(current) == plan:
            return current

        def contents(stored: Stored, kept: ShardCache) -> list[Cached]:
            each = counted(shards, len(shards), f"shards cut into {stored}s")
            found = (contents_of(shard, stored, kept, gone.documents) for shard in each)
            return list(filter(None, found))

        return _write(index, plan, contents, load, current)


def rewrite_index(
    index: Path, withdrawn: Callable[[], Withdrawn], passages_by: OpenModel | None = None
) -> Edition | None:
    """Drop what is withdrawn, with nothing but the index's own files.

    `passages_by` opens its copy of the model, to add passages. A damaged index is deleted.
    """
    with _only_writer(index):
        return _rewrite(index, withdrawn(), passages_by)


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


def _rewrite(index: Path, gone: Withdrawn, passages_by: OpenModel | None = None) -> Edition | None:
    if not (current := _sound_edition(index)):
        return None
    folder, plan = index / current.name, _Plan.of(current)
    if passages_by:
        plan = replace(plan, units=plan.units | {"passage"})
    if editions.model_version(folder, current) in gone.models:
        plan = replace(plan, model=NO_MODEL)
    listed = editions.map_table(folder, "documents")["document"]
    if gone.documents and not gone.documents.isdisjoint(listed.to_pylist()):
        plan = replace(plan, without=None)
    elif plan == _Plan.of(current):
        return current

    def contents(stored: Stored, kept: ShardCache) -> list[Cached]:
        return contents_of_edition(folder, stored, kept, gone.documents)

    load = cache(lambda: (passages_by or load_folder)(folder / MODEL))
    return _write(index, plan, contents, load, current)


def _sound_edition(index: Path) -> Edition | None:
    """Whatever else is there is deleted."""
    try:
        if current := editions.read_edition(index):
            editions.model_version(folder := index / current.name, current)
            for stored in current.units:
                Layer(folder, stored, has_vectors=current.model != NO_MODEL)
    except (OutlinevecError, OSError, ValueError, SafetensorError) as error:
        log.warning("the search index cannot be read, and is built again (%s)", error)
        current = None
    _keep_only(index, current)
    return current


def _write(
    index: Path, plan: _Plan, contents: Contents, load: Load, current: Edition | None
) -> Edition:
    try:
        (folder := index / uuid.uuid4().hex).mkdir()
        same = current is not None and (current.model, current.recipe) == (plan.model, plan.recipe)
        if plan.model == NO_MODEL:
            key, dimension = WORDS, 0
        elif current and same:
            shutil.copytree(index / current.name / MODEL, folder / MODEL)
            key, dimension = current.key, current.dimension
        else:
            load().save(folder / MODEL)
            key, dimension = load().key, load().dimension
        if current and (index / current.name / _SHARDS).exists():
            shutil.copytree(index / current.name / _SHARDS, folder / _SHARDS)
        found = _write_tables(folder, contents, {"sentence", *plan.units})
        sizes = [count for shard in found["sentence"] for count in shard.read(Listing).rows]
        for stored in sorted(plan.units):
            home, last = editions.layer(folder, stored), Former()
            if current and stored in current.units:
                former = editions.layer(index / current.name, stored)
                last = Former.open(former, dimension, same_model=same and bool(dimension))
            if dimension and sizes:
                progress = Counter("documents indexed", len(sizes))
                rows, new = layers.write_vectors(home, stored, found[stored], last, load, progress)
                write_codes(home, map_vectors(home, rows, dimension))
                log.info(
                    "search index: %d %ss, %d of them newly encoded by %s", rows, stored, new, key
                )
            layers.write_words(home, found[stored], last)
        edition = Edition(
            *(folder.name, plan.model, plan.corpus, key, dimension, len(sizes), int(sum(sizes))),
            *(sorted(plan.units), plan.without, plan.recipe),
        )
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


def _write_tables(
    folder: Path, contents: Contents, units: set[Stored]
) -> dict[Stored, list[Cached]]:
    found = dict[Stored, list[Cached]]()
    with shard_cache(folder / _SHARDS, code_version()) as kept:
        for stored in sorted(units):
            found[stored] = contents(stored, kept)
            (home := editions.layer(folder, stored)).mkdir(exist_ok=True)
            layers.write_tables(home, stored, found[stored])
    with editions.table_writer(folder, "sentences") as table:  # which all hits are shown from
        for shard in found["sentence"]:
            table.write(shard.read(Shown).batch(shard.read(Texts)))
    return found
