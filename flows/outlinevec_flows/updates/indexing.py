"""Keeps the search index in step with the corpus, and with the model that params.yaml names."""

import logging

from outlinevec.errors import OutlinevecError
from outlinevec.index.editions import Edition
from outlinevec.loading import FoundModel, find_model
from outlinevec.models.embedder import model_hash
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params

log = logging.getLogger(__name__)


def refresh_index(workspace: Workspace, params: Params) -> None:
    from outlinevec.index.building import update_index
    from outlinevec.models.vector_cache import VectorCache

    model, cache = _wanted(workspace, params), VectorCache(workspace.vectors)
    identity = model.identity()
    update_index(workspace.index, workspace.corpus, identity, lambda: model.load().for_bulk(cache))


def warn_if_behind(workspace: Workspace, params: Params, edition: Edition) -> None:
    lacks = []
    # There is no corpus while a run is making it anew.
    if workspace.corpus.is_dir() and model_hash(workspace.corpus) != edition.corpus:
        lacks.append("the corpus")
    try:
        if _wanted(workspace, params).identity() != edition.model:
            lacks.append(f"the model `{params.search.model}`")
    except OutlinevecError as error:
        log.warning("the index answers with its own copy of %s: %s", edition.key, error)
    if lacks:
        log.warning("the index is behind %s; --refresh brings it up to date", " and ".join(lacks))


def _wanted(workspace: Workspace, params: Params) -> FoundModel:
    try:
        return find_model(params.search.model, workspace.root, folders_in=workspace.root)
    except OutlinevecError as error:
        raise OutlinevecError(f"{error} (search.model in {workspace.params})") from error
