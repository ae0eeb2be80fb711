"""Reads the query together with each of the best hits, with a cross-encoder."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from outlinevec.errors import BadQuery, OutlinevecError
from outlinevec.models.base_cache import Files, made_once
from outlinevec.models.bases import BaseModel, Prompts
from outlinevec.models.embedder import Vectors
from outlinevec.models.transformer.graph import TOKENIZER, Graph
from outlinevec.models.windows import Limit
from outlinevec.storage import read_json

log = logging.getLogger(__name__)

_GRAPH = "reranker.onnx"
_QUERY_SHARE = 0.75  # of the tokens that it reads at once


class Reranker:
    """Its graph is stored in the user's cache, or else under `spare`, so one use needs torch."""

    def __init__(self, model: BaseModel, spare: Path) -> None:
        name, own = f"reranker-{model.revision}", spare / model.revision[:16]
        self._graph = made_once(name, lambda: _convert(model), _read, own)

    def scores(self, query: str, texts: Sequence[str]) -> Vectors:
        """A text that does not fit beside the query is read in windows, and the best one counts."""
        query, graph = query.encode(errors="replace").decode(), self._graph
        size, most = graph.count(query), graph.notes.max_tokens
        if size > (longest := int(_QUERY_SHARE * most)):
            raise BadQuery(
                f"the query has {size} tokens, and the reranker takes {longest}; shorten it, or "
                "search without reranking"
            )
        limit = Limit(most - size, graph.count)
        windows = [[t] if limit.fits(t) else [part for part, _ in limit.windows(t)] for t in texts]
        scores = graph.run([(query, window) for own in windows for window in own]).ravel()
        return np.maximum.reduceat(scores, np.cumsum([0, *map(len, windows[:-1])]))


def _read(files: Files) -> Graph:
    return Graph(files[_GRAPH], Tokenizer.from_buffer(files[TOKENIZER]))


def _convert(model: BaseModel) -> Files:
    from sentence_transformers import CrossEncoder

    from outlinevec.models.transformer.embedder import no_progress_bars
    from outlinevec.models.transformer.tracing import trace

    log.info("preparing %s", model.name)
    kinds = read_json(model.folder / "config.json").get("architectures") or ()
    try:
        if not any(kind.endswith("ForSequenceClassification") for kind in kinds):
            raise ValueError("it has no trained head")
        options = {"use_safetensors": True, "dtype": "float32"}
        with no_progress_bars:
            network = CrossEncoder(
                str(model.folder), device="cpu", local_files_only=True, model_kwargs=options
            )
        if network.num_labels != 1:
            raise ValueError(f"it gives {network.num_labels} scores")
        graph, _ = trace(network.eval(), list(network), Prompts(), "scores")
    except (OSError, ValueError) as error:
        raise OutlinevecError(
            f"{model.name} cannot rerank ({error!s:.200}); name a cross-encoder in search.reranker"
        ) from error
    return {_GRAPH: graph, TOKENIZER: network.tokenizer.backend_tokenizer.to_str().encode()}
