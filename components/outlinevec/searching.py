"""A workspace's search index, kept in step with its corpus and the model that params.yaml names."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from outlinevec.coreference.known_names import known_names
from outlinevec.errors import OutlinevecError
from outlinevec.evaluation.judgments.records import Correction
from outlinevec.evaluation.judgments.store import read_whole, store_file
from outlinevec.evaluation.judgments.versions import read_part
from outlinevec.index.aliases import Aliases
from outlinevec.index.header import HEADER, NO_MODEL, Header, read_header
from outlinevec.index.learning import LEARNED
from outlinevec.index.queries import Index, open_index
from outlinevec.index.ranking import Baseline, Ranker
from outlinevec.index.settings import Exported, SearchSettings
from outlinevec.index.tag_table import TAGS
from outlinevec.index.withdrawals import Withdrawn, read_withdrawn, record
from outlinevec.loading import FoundModel, find_model, unadapted
from outlinevec.models.bases import find_base
from outlinevec.models.embedder import Cluster, Embedder, model_hash
from outlinevec.models.families import BASE
from outlinevec.models.hybrid.embedder import HybridEmbedder
from outlinevec.models.vector_cache import VectorCache, can_write
from outlinevec.workspace import Workspace

if TYPE_CHECKING:
    from outlinevec.index.exporting import Written
    from outlinevec.index.reranking import Reranker

log = logging.getLogger(__name__)

BASELINES = (BASE, "bm25", "base+bm25")
_SETTLED_SECONDS = 3

_opening, _opening_system, _opening_reranker = (threading.Lock() for _ in range(3))


def current_index(workspace: Workspace) -> Index:
    """It stays open until it is replaced, learns or is tagged, or something is withdrawn."""
    folder = workspace.index / _built(workspace).name
    with _opening:
        added = (folder / name for name in (LEARNED, TAGS))
        since = tuple(file.stat().st_mtime_ns if file.exists() else 0 for file in added)
        return _kept_open(workspace, folder, since, read_withdrawn(workspace))


def checked_index(workspace: Workspace) -> Index:
    """With a warning if it is behind."""
    _built(workspace)
    return _open(workspace, read_withdrawn(workspace))


def open_system(workspace: Workspace, name: str) -> Index:
    """The index's passages, searched under any MODEL or under one of the `BASELINES`.

    A model gets the whole search, with the judgments that the last run took. Its vectors are made
    in memory, from the cache where that has them, and are kept while the index is current.
    """
    index = current_index(workspace)
    with _opening_system:
        if name not in BASELINES:
            ranker = _under(workspace, index, find_model(name, workspace.root), taught=True)
            model = ranker.model
            if model is None:
                return index
            return replace(index, key=model.key, version=model.version, ranker=ranker)
        plain = Baseline(index.rows, index.ranker.words, by_words=name != BASE)
        if name == "bm25":
            return Index(index.header, name, name, plain)
        base = _base_of(workspace, index)
        return Index(
            index.header, name, name, replace(plain, model=base.model, vectors=base.vectors)
        )


def _base_of(workspace: Workspace, index: Index) -> Ranker:
    """A hybrid's vectors hold those of its base, so it needs neither the cache nor torch."""
    ranker, model = index.ranker, index.ranker.model
    if model and model.key == BASE:
        return ranker
    if isinstance(model, HybridEmbedder) and model.contextual.key == BASE and ranker.vectors:
        if BASE not in index.others:
            half = ranker.vectors.first(model.contextual.dimension)
            index.others[BASE] = Ranker(ranker.rows, ranker.words, model.contextual, half)
        return index.others[BASE]
    return _under(workspace, index, find_model(BASE, workspace.root), taught=False)


def _under(workspace: Workspace, index: Index, found: FoundModel, *, taught: bool) -> Ranker:
    if (identity := found.identity()) == index.header.model and index.ranker.model:
        return index.ranker
    if (name := f"{identity} {taught}") not in index.others:
        ranker = index.ranker.under(found.load_whole().for_bulk(VectorCache(workspace.vectors)))
        index.others[name] = ranker.taught(read_part(workspace, "train")) if taught else ranker
    return index.others[name]


def _built(workspace: Workspace) -> Header:
    if header := read_header(workspace.index):
        return header
    lack = "is an earlier release's" if (workspace.index / HEADER).exists() else "is not built yet"
    _require_writable(workspace, f"the index {lack}")
    log.info("the index %s, so the corpus is being indexed; later searches will not wait", lack)
    return refresh_index(workspace)


def _require_writable(workspace: Workspace, need: str) -> None:
    if not can_write(workspace.index):
        raise OutlinevecError(
            f"{need}, and {workspace.index} is read-only; search once with write access, or in a "
            "copy of the workspace"
        )


@lru_cache(1)
def _kept_open(
    workspace: Workspace, folder: Path, since: tuple[int, ...], withdrawn: Withdrawn
) -> Index:
    return _open(workspace, withdrawn)


def _open(workspace: Workspace, withdrawn: Withdrawn) -> Index:
    index = open_index(workspace.index, withdrawn)
    _warn_if_behind(workspace, index)
    tags = index.tags and replace(index.tags, corrections=_corrections(workspace))
    return replace(index, aliases=_aliases(workspace), tags=tags)


def _corrections(workspace: Workspace) -> Callable[[], Sequence[Correction]]:
    """They are read again if their file has changed, or so lately that its time may not tell."""
    file, read = store_file(workspace), lru_cache(1)(lambda _: read_whole(workspace).corrections)

    def current() -> Sequence[Correction]:
        changed = file.stat().st_mtime if file.exists() else 0
        return read(changed if time.time() - changed > _SETTLED_SECONDS else object())

    return current


def _aliases(workspace: Workspace) -> Callable[[], Aliases]:
    """They follow the lists while the index stays open."""
    named = _section(workspace, "tagging").get("catalog")
    catalog = workspace.root / Path(str(named)).expanduser() if named else None
    return partial(known_names, workspace, catalog, Aliases)


def refresh_index(workspace: Workspace, cluster: Cluster | None = None) -> Header:
    """An index that has lost its model stays by words alone until there is another."""
    _require_writable(workspace, "the index must be written")
    try:
        model = _wanted(workspace)
    except OutlinevecError as error:
        header = _purge(workspace)
        if not (header.model == NO_MODEL if header else read_withdrawn(workspace).models):
            raise
        log.warning("the index stays by words alone: %s", error)
        return _update(workspace, NO_MODEL, lambda: _wanted(workspace).load_whole())
    header = index_with(workspace, model, cluster)
    try:
        _tag(workspace)
    except OutlinevecError as error:
        log.warning("the corpus's tags are not up to date: %s", error)
    return header


def _tag(workspace: Workspace) -> None:
    """The tags outlast a `forget`, which deletes the tagger's folder until the next run."""
    from outlinevec.index.building import tag_index
    from outlinevec.tagging import storing
    from outlinevec.tagging.tagger import Tagger, encoder

    def open_tagger() -> Tagger:
        classifier = storing.read_classifier(folder)
        base = unadapted(find_base(classifier.base, workspace.root)).load_whole()
        encode = encoder(base.for_bulk(VectorCache(workspace.vectors)))
        return Tagger(classifier, encode, base.version, storing.read_lessons(folder))

    if (folder := workspace.root / storing.FOLDER).exists():
        decision = storing.read_decision(folder)
        key = f"{decision.tagger} {decision.fingerprint}" if decision else ""
        tag_index(workspace.index, workspace.corpus, key, open_tagger)


def index_with(workspace: Workspace, model: FoundModel, cluster: Cluster | None = None) -> Header:
    cache = VectorCache(workspace.vectors)
    return _update(workspace, model.identity(), lambda: model.load_whole().for_bulk(cache, cluster))


def withdraw(workspace: Workspace, identities: Iterable[str], models: Iterable[str] = ()) -> None:
    """Stop serving these documents, and these versions of models, named exactly.

    The first write takes them out of every search and export. Then the index is rewritten without
    them, which encodes nothing. If that is interrupted, the next refresh completes it.
    """
    record(workspace, identities, models)
    _purge(workspace)


def outlast_corpus(workspace: Workspace) -> None:
    """Before the corpus is deleted. An index that had to go is made again, by words alone."""
    if workspace.index.exists() and workspace.corpus.is_dir() and not read_header(workspace.index):
        _update(workspace, NO_MODEL, lambda: _wanted(workspace).load_whole())


def _update(workspace: Workspace, model: str, load: Callable[[], Embedder]) -> Header:
    from outlinevec.index.building import teach_index, update_index

    withdrawn = partial(read_withdrawn, workspace)
    header = update_index(workspace.index, workspace.corpus, model, load, withdrawn)
    teach_index(workspace.index, read_part(workspace, "train"), withdrawn)
    return header


def _purge(workspace: Workspace) -> Header | None:
    if not workspace.index.exists():
        return None
    from outlinevec.index.building import rewrite_index

    return rewrite_index(workspace.index, partial(read_withdrawn, workspace))


def export_vectors(
    workspace: Workspace, name: str, unit: Exported | None, out: Path, since: Path | None = None
) -> "Written":
    """The default `unit` is that of the earlier file, `since`, or else the sentence.

    Passages take their vectors from the index if it has that model, and else from the cache.
    """
    from outlinevec.index.changes import read_held
    from outlinevec.index.encoding import Former
    from outlinevec.index.exporting import Export, write_vectors

    earlier = read_held(since) if since else None
    unit = unit or (earlier.unit if earlier else "sentence")
    if earlier and earlier.unit != unit:
        raise OutlinevecError(f"{since} has a row for each {earlier.unit}, not each {unit}")
    found, had = find_model(name, workspace.root), Former()
    header = read_header(workspace.index) if unit == "passage" else None
    if header and header.model == found.identity():
        had = Former.open(workspace.index / header.name, header.dimension)
    if unit == "passage" and not had.vectors:
        model = found.load_whole().for_bulk(VectorCache(workspace.vectors))
    else:
        model = found.load()
    if earlier and earlier.model != model.version:
        log.warning(
            "every row changes, since %s is not %s; name that with --model to stay with it",
            model.version,
            earlier.model,
        )
    without = read_withdrawn(workspace).documents
    return write_vectors(workspace.corpus, model, out, Export(unit, without, had, earlier))


def open_reranker(workspace: Workspace) -> "Reranker":
    with _opening_reranker:
        return _reranker(_settings(workspace).reranker, workspace.root)


@lru_cache(1)
def _reranker(name: str, root: Path) -> "Reranker":
    from outlinevec.index.reranking import Reranker
    from outlinevec.models.bases import Unavailable

    try:
        model = find_base(name, root)
    except Unavailable:
        model = find_base(name, root, download=True)
    return Reranker(model, Workspace(root).state / "rerankers")


def _warn_if_behind(workspace: Workspace, index: Index) -> None:
    header, lacks = index.header, []
    if index.ranker.model is None:
        log.warning("the index's model is out of service, so it answers by words alone")
    if not workspace.corpus.is_dir():  # it is being made anew, and the index will follow
        return
    if model_hash(workspace.corpus) != header.corpus:
        lacks.append("the corpus")
    name = _settings(workspace).model
    try:
        if _wanted(workspace).identity() != header.model:
            lacks.append(f"the model `{name}`")
    except OutlinevecError as error:
        if index.key == BASE and not workspace.decided.exists():
            log.info("the first run has not ended, so the base model answers")
        elif index.ranker.model:
            log.warning("the index answers with its own copy of %s: %s", header.key, error)
    if lacks:
        behind = " and ".join(lacks)
        log.warning("the index is behind %s; `search --refresh` brings it up to date", behind)


def _wanted(workspace: Workspace) -> FoundModel:
    name = _settings(workspace).model
    try:
        return find_model(name, workspace.root, folders_in=workspace.root)
    except OutlinevecError as error:
        raise OutlinevecError(f"{error} (search.model in {workspace.params})") from error


def _settings(workspace: Workspace) -> SearchSettings:
    section = _section(workspace, "search")
    section.pop("units", None)  # Python may search a workspace that is not upgraded yet
    try:
        return TypeAdapter(SearchSettings).validate_python(section, extra="forbid")
    except ValueError as error:
        raise _unreadable(workspace, "search") from error


def _section(workspace: Workspace, name: str) -> dict[str, Any]:
    try:
        return dict(_parsed(workspace.params.read_bytes()).get(name) or {})
    except (YAMLError, ValueError, AttributeError, TypeError) as error:
        raise _unreadable(workspace, name) from error


@lru_cache(1)
def _parsed(params: bytes) -> Any:
    return YAML(typ="safe").load(params)


def _unreadable(workspace: Workspace, section: str) -> OutlinevecError:
    return OutlinevecError(
        f"{workspace.params}: its `{section}` section cannot be read; `outlinevec doctor` says why"
    )
