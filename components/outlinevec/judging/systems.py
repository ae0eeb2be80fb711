"""The search index under another model than its own, or under a baseline."""

import threading
from dataclasses import replace

from outlinevec.evaluation.judgments.versions import read_part
from outlinevec.index.queries import Index
from outlinevec.index.ranking import Baseline, Ranker
from outlinevec.loading import FoundModel, find_model
from outlinevec.models.families import BASE
from outlinevec.models.hybrid.embedder import HybridEmbedder
from outlinevec.models.vector_cache import VectorCache
from outlinevec.searching import current_index
from outlinevec.workspace import Workspace

BASELINES = (BASE, "bm25", "base+bm25")

_opening = threading.Lock()


def open_system(workspace: Workspace, name: str) -> Index:
    """The index's passages, searched under any MODEL or under one of the `BASELINES`.

    A model gets the whole search, with the judgments that the last run took. Its vectors are made
    in memory, from the cache where that has them, and are kept while the index is current.
    """
    index = current_index(workspace)
    with _opening:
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
