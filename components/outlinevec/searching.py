"""A workspace's search index, kept in step with its corpus and the model that params.yaml names."""

import logging
import threading
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import TypeAdapter
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from outlinevec.errors import OutlinevecError
from outlinevec.index.header import HEADER, NO_MODEL, Header, read_header
from outlinevec.index.queries import Index, open_index
from outlinevec.index.settings import SearchSettings, Stored, Unit, stored_for
from outlinevec.index.withdrawals import Withdrawn, read_withdrawn, record
from outlinevec.loading import FoundModel, find_model
from outlinevec.models.bases import find_base
from outlinevec.models.embedder import Cluster, Embedder, model_hash
from outlinevec.models.loading import load_folder
from outlinevec.models.vector_cache import VectorCache, can_write
from outlinevec.workspace import Workspace

if TYPE_CHECKING:
    from outlinevec.index.reranking import Reranker

log = logging.getLogger(__name__)

_opening, _opening_reranker = threading.Lock(), threading.Lock()


def current_index(workspace: Workspace, unit: Unit) -> Index:
    """It stays open until another takes its place, or something is withdrawn.

    While one thread adds a unit to it, the others can search those that it has.
    """
    header = _header_with(workspace, unit)
    with _opening:
        return _kept_open(workspace, header.name, read_withdrawn(workspace))


def checked_index(workspace: Workspace, unit: Unit) -> Index:
    """With a warning if it is behind."""
    _header_with(workspace, unit)
    return _open(workspace, read_withdrawn(workspace))


def _header_with(workspace: Workspace, unit: Unit) -> Header:
    header, stored = read_header(workspace.index), stored_for(unit)
    if header and stored in header.units:
        return header
    from outlinevec.index.building import rewrite_index

    earlier = not header and (workspace.index / HEADER).exists()
    lack = "is an earlier release's" if earlier else f"has no {stored}s yet"
    _require_writable(workspace, f"the index {lack}")
    log.info("the index %s, so the corpus is being indexed; later searches will not wait", lack)
    cache, withdrawn = VectorCache(workspace.vectors), partial(read_withdrawn, workspace)
    if header:  # a unit is made from the index's own tables, and needs no corpus
        header = rewrite_index(
            workspace.index, withdrawn, [stored], lambda copy: load_folder(copy).for_bulk(cache)
        )
    return header or refresh_index(workspace, stored)


def _require_writable(workspace: Workspace, need: str) -> None:
    if not can_write(workspace.index):
        raise OutlinevecError(
            f"{need}, and {workspace.index} is read-only; search once with write access, or in a "
            "copy of the workspace"
        )


@lru_cache(1)
def _kept_open(workspace: Workspace, folder: str, withdrawn: Withdrawn) -> Index:
    return _open(workspace, withdrawn)


def _open(workspace: Workspace, withdrawn: Withdrawn) -> Index:
    index = open_index(workspace.index, withdrawn)
    _warn_if_behind(workspace, index)
    return index


def refresh_index(workspace: Workspace, *more: Stored, cluster: Cluster | None = None) -> Header:
    """An index that has lost its model stays by words alone until there is another."""
    _require_writable(workspace, "the index must be written")
    try:
        model = _wanted(workspace)
    except OutlinevecError as error:
        header = _purge(workspace)
        if not (header.model == NO_MODEL if header else read_withdrawn(workspace).models):
            raise
        log.warning("the index stays by words alone: %s", error)
        return _update(workspace, NO_MODEL, lambda: _wanted(workspace).load_whole(), *more)
    cache = VectorCache(workspace.vectors)
    return _update(
        workspace, model.identity(), lambda: model.load_whole().for_bulk(cache, cluster), *more
    )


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


def _update(
    workspace: Workspace, model: str, load: Callable[[], Embedder], *more: Stored
) -> Header:
    from outlinevec.index.building import update_index

    units, withdrawn = more or _settings(workspace).units, partial(read_withdrawn, workspace)
    return update_index(workspace.index, workspace.corpus, model, load, units, withdrawn)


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
    if index.model is None:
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
        if index.model:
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
    try:
        section = YAML(typ="safe").load(workspace.params.read_bytes()).get("search") or {}
        return TypeAdapter(SearchSettings).validate_python(section, extra="forbid")
    except (YAMLError, ValueError, AttributeError) as error:
        raise OutlinevecError(
            f"{workspace.params}: its `search` section cannot be read; `outlinevec doctor` says why"
        ) from error
