"""Puts the server together: its routers, its guard and its refusals."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from outlinevec.errors import BadQuery, OutlinevecError, UnknownModel
from outlinevec.serving import (
    api,
    correcting,
    document_page,
    judging,
    pages,
    search_page,
    similar_page,
)
from outlinevec.serving.guard import Guard
from outlinevec.serving.messages import Refusal
from outlinevec.serving.metrics import Metrics
from outlinevec.serving.offer import Offer

__all__ = ["Offer", "create_app"]

POLL_SECONDS = 2.0


def create_app(offer: Offer, key: str = "") -> FastAPI:
    async def follow() -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await asyncio.to_thread(offer.models.refresh)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        await asyncio.to_thread(offer.models.refresh)
        following = asyncio.create_task(follow())
        yield
        following.cancel()

    # FastAPI's own pages would load their scripts from another host.
    app = FastAPI(title="outlinevec", lifespan=lifespan, docs_url=None, redoc_url=None)
    app.include_router(api.router(offer, metrics := Metrics()))
    if workspace := offer.workspace:
        others = (
            one.router(workspace) for one in (document_page, similar_page, judging, correcting)
        )
        for router in (pages.router(), search_page.router(workspace, offer.reranker), *others):
            app.include_router(router, include_in_schema=False)
    for kind in (Refusal, OutlinevecError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(Guard, key=key, metrics=metrics)
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    match error:
        case Refusal():
            refusal = error
        case HTTPException():
            refusal = Refusal(error.status_code, error.detail)
        case RequestValidationError():
            refusal = _invalid(error.errors()[-1])
        case UnknownModel():
            refusal = Refusal(404, str(error), "model")
        case _:
            refusal = Refusal(400 if isinstance(error, BadQuery) else 503, str(error))
    return pages.refused(refusal) if pages.is_page(request) else refusal.answer()


def _invalid(fault: Mapping[str, Any]) -> Refusal:
    steps = [step for step in fault["loc"][1:] if "[" not in str(step)]  # not a union's member
    if fault["type"] == "json_invalid" or not steps:
        return Refusal(400, "the body must be a JSON object, sent as application/json")
    name = "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in steps).lstrip(".")
    return Refusal(400, f"{name:.100}: {fault['msg']}", name[:100])
