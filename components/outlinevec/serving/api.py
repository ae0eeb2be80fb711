"""The routes for programs, which take and give JSON."""

import asyncio
import base64
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from outlinevec.errors import UnknownModel
from outlinevec.models.embedder import Embedder, Vectors, nonzero_unit
from outlinevec.models.families import BASE
from outlinevec.registry.listing import alias_of
from outlinevec.registry.local import CHAMPION
from outlinevec.serving import documents
from outlinevec.serving.batching import Batcher
from outlinevec.serving.messages import (
    EmbeddingsRequest,
    Refusal,
    SearchRequest,
    TagsRequest,
    as_json,
)
from outlinevec.serving.metrics import Metrics
from outlinevec.serving.offer import Offer
from outlinevec.serving.queueing import Queue
from outlinevec.serving.searches import Searches
from outlinevec.serving.served import Asked
from outlinevec.serving.tagging import Taggers
from outlinevec.tagging.entries import Catalog, Entry

_ROUNDING = 1e-6


def router(offer: Offer, metrics: Metrics) -> APIRouter:
    api, routes = APIRouter(), Routes(offer, metrics, queue := Queue())
    api.get("/health")(routes.health)
    api.get("/metrics")(routes.metrics)
    api.get("/v1/models")(routes.models)
    api.get("/v1/models/{name:path}")(routes.model)
    api.post("/v1/embeddings")(routes.embeddings)
    api.post("/v1/search")(routes.search)
    api.post("/v1/tags")(routes.tags)
    api.include_router(documents.router(offer.workspace, queue))
    return api


class Routes:
    def __init__(self, offer: Offer, metrics: Metrics, queue: Queue) -> None:
        self._offer, self._metrics = offer, metrics
        self._batcher = Batcher(metrics.batches.observe)
        self._queue, self._taggers = queue, Taggers(offer.workspace)
        self._searches, self._loading = (
            Searches(offer.workspace, offer.reranker),
            ThreadPoolExecutor(1),
        )
        metrics.waiting.set_function(lambda: self._queue.requests)

    async def health(self) -> Response:
        """Says whether the server is up. This is the only route that never needs the API key.

        The answer has `status`, which is `ok`, and `model`, which is the exact name of the
        version that embeds as `champion`. `model` is null until the workspace has a champion.
        """
        return as_json({"status": "ok", "model": self._offer.models.champion()})

    async def metrics(self) -> Response:
        """Gives Prometheus metrics of requests, latency, batches, the queue and the champion."""
        version = self._offer.models.champion()
        self._metrics.champion.info({"version": version} if version else {})
        return Response(generate_latest(self._metrics.registry), media_type=CONTENT_TYPE_LATEST)

    def models(self) -> Response:
        """Lists the models that a request may name, in OpenAI's format.

        Each item of `data` has the name as `id`, and the exact version that it stands for on
        `/v1/embeddings` as `version`.
        """
        listed = [_described(*named) for named in self._offer.models.names().items()]
        return as_json({"object": "list", "data": listed})

    async def model(self, name: str) -> Response:
        """Describes the model that a request's `model` would mean, as an item of `/v1/models`.

        Asking does not make a name stay with its version.
        """
        names = await asyncio.to_thread(self._offer.models.names)
        version = names.get(alias_of(name) or name) or (await self._model(Asked(name))).version
        return as_json(_described(name, version))

    async def embeddings(self, asked: EmbeddingsRequest, request: Request) -> Response:
        """Embeds texts, in OpenAI's format. All of each text is read, however long it is.

        The answer's `data` has an item for each text, with its `index` and its `embedding`, which
        is of unit length. `usage` counts the words that were embedded, not tokens. `model` is the
        exact name of the version that made the vectors.
        """
        return await self._queue.run(request, len(asked.input), partial(self._embed, asked))

    async def search(self, asked: SearchRequest, request: Request) -> Response:
        """Searches the workspace's corpus by meaning and by words.

        The answer has `model`, the exact name of the index's version, and `hits`, best first. A
        hit has the same fields as in `outlinevec search --json`.
        """
        return await self._queue.run(request, asked.limit, partial(self._searches.answer, asked))

    async def tags(self, asked: TagsRequest, request: Request) -> Response:
        """Tags the sentences of one report with the entries of a catalog that they describe.

        The answer has `model`, the exact name of the version that tagged, and `data`, which has an
        item for each sentence with the same fields as in `outlinevec tag --json`.
        """
        return await self._queue.run(request, len(asked.input), partial(self._tag, asked))

    async def _embed(self, asked: EmbeddingsRequest) -> Response:
        model = await self._model(Asked(asked.model, steady=True))
        if asked.dimensions not in (None, model.dimension):
            sizes = f"{model.dimension} dimensions, not {asked.dimensions}"
            raise Refusal(400, f"{model.version} has {sizes}", "dimensions")
        encode = model.encode_query if asked.input_type == "query" else model.encode
        vectors = await self._batcher.encode(encode, list(asked.input))
        self._metrics.texts.labels(model.version).inc(len(vectors))
        return await asyncio.to_thread(_embeddings_answer, asked, model.version, vectors)

    async def _tag(self, asked: TagsRequest) -> Response:
        try:
            model = await self._model(Asked(asked.model or BASE))
        except UnknownModel:
            if asked.model:
                raise
            model = await self._model(Asked(CHAMPION))
        found = await self._taggers.tag(model, self._catalog(asked), asked.input)
        return as_json({"model": model.version, "data": list(map(asdict, found.sentences))})

    async def _model(self, asked: Asked) -> Embedder:
        """Those that wait for a model to load leave the other threads free."""
        if model := self._offer.models.loaded(asked):
            return model
        return await asyncio.wrap_future(self._loading.submit(self._offer.models.get, asked))

    def _catalog(self, asked: TagsRequest) -> Catalog:
        if not isinstance(asked.catalog, str):
            return Catalog.of("catalog", (Entry(**entry.model_dump()) for entry in asked.catalog))
        if asked.catalog not in self._offer.catalogs:
            known = ", ".join(self._offer.catalogs) or "none; give `serve` a --catalog"
            raise Refusal(404, f"there is no such catalog; this server has {known}", "catalog")
        return self._offer.catalogs[asked.catalog]


def _described(name: str, version: str) -> dict[str, object]:
    return {
        "id": name,
        "object": "model",
        "created": 0,
        "owned_by": "outlinevec",
        "version": version,
    }


def _embeddings_answer(asked: EmbeddingsRequest, version: str, vectors: Vectors) -> Response:
    # A row that is of unit length stays what `encode` gives, to the last bit.
    is_unit = np.abs(np.linalg.norm(vectors, axis=1, keepdims=True) - 1) < _ROUNDING
    vectors = np.where(is_unit, vectors, nonzero_unit(vectors))
    rows: list[Any] = vectors.tolist()
    if asked.encoding_format == "base64":
        rows = [base64.b64encode(row.astype("<f4").tobytes()).decode() for row in vectors]
    data = [{"object": "embedding", "index": n, "embedding": row} for n, row in enumerate(rows)]
    words = sum(len(text.split()) for text in asked.input)
    usage = {"prompt_tokens": words, "total_tokens": words}
    return as_json({"object": "list", "model": version, "data": data, "usage": usage})
