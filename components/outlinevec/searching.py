"""A workspace's search index, kept in step with its corpus and the model that params.yaml names."""

import logging
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import yaml
from pydantic import TypeAdapter

from outlinevec.errors import OutlinevecError
from outlinevec.index.editions import Edition, read_edition
from outlinevec.index.queries import Index, open_index
from outlinevec.index.settings import SearchSettings, Stored, Unit, stored_for
from outlinevec.loading import FoundModel, find_model
from outlinevec.models.bases import find_base
from outlinevec.models.embedder import model_hash
from outlinevec.workspace import Workspace

if TYPE_CHECKING:
    from outlinevec.index.reranking import Reranker

log = logging.getLogger(__name__)


def current_index(workspace: Workspace, unit: Unit) -> Index:
    """It stays open until another edition takes its place."""
    return _kept_open(workspace, _edition_with(workspace, unit).name)


def checked_index(workspace: Workspace, unit: Unit) -> Index:
    """With a warning if it is behind."""
    _edition_with(workspace, unit)
    return _open(workspace)


def _edition_with(workspace: Workspace, unit: Unit) -> Edition:
    edition = read_edition(workspace.index)
    if edition is None or stored_for(unit) not in edition.units:
        log.info("indexing the corpus's %ss; later searches will not wait", stored_for(unit))
        edition = refresh_index(workspace, stored_for(unit))
    return edition


@lru_cache(1)
def _kept_open(workspace: Workspace, edition: str) -> Index:
    return _open(workspace)


def _open(workspace: Workspace) -> Index:
    index = open_index(workspace.index)
    _warn_if_behind(workspace, index.edition)
    return index


def refresh_index(workspace: Workspace, *more: Stored) -> Edition:
    from outlinevec.index.building import update_index
    from outlinevec.models.vector_cache import VectorCache

    model, cache = _wanted(workspace), VectorCache(workspace.vectors)
    return update_index(
        workspace.index,
        workspace.corpus,
        model.identity(),
        lambda: model.load_whole().for_bulk(cache),
        more or _settings(workspace).units,
    )


def open_reranker(workspace: Workspace) -> "Reranker":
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


def _warn_if_behind(workspace: Workspace, edition: Edition) -> None:
    lacks = []
    # There is no corpus while a run is making it anew.
    if workspace.corpus.is_dir() and model_hash(workspace.corpus) != edition.corpus:
        lacks.append("the corpus")
    name = _settings(workspace).model
    try:
        if _wanted(workspace).identity() != edition.model:
            lacks.append(f"the model `{name}`")
    except OutlinevecError as error:
        log.warning("the index answers with its own copy of %s: %s", edition.key, error)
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
        section = yaml.safe_load(workspace.params.read_bytes()).get("search") or {}
        return TypeAdapter(SearchSettings).validate_python(section, extra="forbid")
    except (yaml.YAMLError, ValueError, AttributeError) as error:
        raise OutlinevecError(
            f"{workspace.params}: its `search` section cannot be read; `outlinevec doctor` says why"
        ) from error
