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
from outlinevec.index.settings import SearchSettings
from outlinevec.index.tag_table import TAGS
from outlinevec.index.withdrawals import Withdrawn, read_withdrawn, record
from outlinevec.loading import FoundModel, find_model, unadapted
from outlinevec.models.bases import find_base
from outlinevec.models.embedder import Cluster, Embedder, model_hash
from outlinevec.models.families import BASE
from outlinevec.models.vector_cache import VectorCache, can_write
from outlinevec.workspace import Workspace

if TYPE_CHECKING:
    from outlinevec.index.reranking import Reranker

log = logging.getLogger(__name__)

_SETTLED_SECONDS = 3

_opening, _opening_reranker = threading.Lock(), threading.Lock()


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
