"""The routes about whole documents."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter, Request, Response

from outlinevec.serving.messages import DocumentsRequest, Filters, Refusal, SimilarRequest, as_json
from outlinevec.serving.queueing import Queue
from outlinevec.workspace import Workspace

if TYPE_CHECKING:
    from outlinevec.index.queries import Index
    from outlinevec.index.scope import Scope

_Question = Callable[["Index", "Scope"], Sequence[Any]]


def router(workspace: Workspace | None, queue: Queue) -> APIRouter:
    """They share one thread, and import the index only when they are used."""
    api, thread = APIRouter(), ThreadPoolExecutor(1)

    async def answer(request: Request, asked: Filters, question: _Question) -> Response:
        def work() -> Response:
            if workspace is None:
                raise Refusal(404, "this server has a model and no workspace, so no documents")
            from outlinevec.index.scope import Scope
            from outlinevec.searching import current_index

            index = current_index(workspace)
            found = question(index, Scope(asked.sources, asked.since, asked.until, asked.markings))
            return as_json({"model": index.version, "documents": list(map(asdict, found))})

        async def queued() -> Response:
            return await asyncio.wrap_future(thread.submit(work))

        return await queue.run(request, 1, queued)

    @api.post("/v1/documents")
    async def documents(asked: DocumentsRequest, request: Request) -> Response:
        """Lists the corpus's documents, newest first.

        Each item of `documents` has the same fields as in `outlinevec documents --json`.
        """

        def question(index: "Index", scope: "Scope") -> Sequence[Any]:
            from outlinevec.index.documents import list_documents

            return list_documents(index, scope, asked.tag, asked.limit)

        return await answer(request, asked, question)

    @api.post("/v1/similar")
    async def similar(asked: SimilarRequest, request: Request) -> Response:
        """Finds the documents that resemble a text, or one of the corpus's own.

        Each item of `documents` has the same fields as in `outlinevec similar --json`. The text is
        neither stored nor cached.
        """

        def question(index: "Index", scope: "Scope") -> Sequence[Any]:
            from outlinevec.index.similar import find_similar, given

            return find_similar(index, given(asked.text, asked.document), asked.limit, scope)

        return await answer(request, asked, question)

    return api
