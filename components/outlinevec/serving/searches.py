"""Answers two searches at a time: one runs Python while the other's query is encoded."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from starlette.responses import Response

from outlinevec.registry.listing import alias_of, find_listed, parse_reference
from outlinevec.registry.local import CHAMPION
from outlinevec.serving.messages import Refusal, SearchRequest, as_json
from outlinevec.workspace import Workspace

if TYPE_CHECKING:
    from outlinevec.index.queries import Index
    from outlinevec.index.reranking import Reranker

OpenReranker = Callable[[], "Reranker"]


class Searches:
    def __init__(self, workspace: Workspace | None, reranker: OpenReranker | None) -> None:
        self._workspace, self._reranker = workspace, reranker
        self._plain = ThreadPoolExecutor(2, initializer=_without_pools)
        self._reranked = ThreadPoolExecutor(1)

    async def run(
        self, work: Callable[["Index", "Reranker | None"], Response], *, rerank: bool
    ) -> Response:
        """Reranking is slow, and its first use downloads a model, so plain searches pass it."""
        workspace = self._workspace
        assert workspace

        def search() -> Response:
            from outlinevec.searching import current_index

            reranker = self._reranker() if rerank and self._reranker else None
            return work(current_index(workspace), reranker)

        return await asyncio.wrap_future((self._reranked if rerank else self._plain).submit(search))

    async def answer(self, asked: SearchRequest) -> Response:
        if (workspace := self._workspace) is None:
            raise Refusal(404, "this server has a model and no workspace, so nothing to search")
        if asked.rerank and self._reranker is None:
            raise Refusal(400, "start the server with --rerank to offer that", "rerank")
        from outlinevec.index.queries import Wanted, check_query
        from outlinevec.index.scope import Scope

        scope = Scope(asked.sources, asked.since, asked.until, asked.markings)
        wanted = Wanted(asked.unit, asked.per_document)
        check_query(asked.query, asked.limit, scope, wanted)

        def search(index: "Index", reranker: "Reranker | None") -> Response:
            _check_model(workspace, asked.model, index)
            hits = index.search(asked.query, asked.limit, scope, replace(wanted, reranker=reranker))
            return as_json({"model": index.version, "hits": list(map(asdict, hits))})

        return await self.run(search, rerank=asked.rerank)


def _without_pools() -> None:
    """A search's products are tiny, and the idle threads of BLAS and OpenMP would spin."""
    import faiss
    from threadpoolctl import threadpool_limits

    faiss.omp_set_num_threads(1)
    threadpool_limits(1, user_api="blas")


def _check_model(workspace: Workspace, model: str | None, index: "Index") -> None:
    if model is None or model == index.version or alias_of(model) in (CHAMPION, index.key):
        return
    reference = parse_reference(model)
    if reference and reference.number and find_listed(workspace, model).exact_name == index.version:
        return
    status = 409 if reference and reference.is_exact else 404
    raise Refusal(status, f"the index is {index.version}'s, and no other is kept", "model")
