"""The page on which an analyst accepts, rejects and adds a report's tags, and exports them."""

import asyncio
import re
from pathlib import PurePath
from typing import TYPE_CHECKING

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from outlinevec.evaluation.judgments import store
from outlinevec.evaluation.judgments.records import Correction, Verdict
from outlinevec.evaluation.judgments.resolving import Pieces
from outlinevec.serving.messages import Refusal
from outlinevec.serving.pages import download, page, read_form, redirect
from outlinevec.tagging.exports import FORMATS
from outlinevec.tagging.results import TaggedReport
from outlinevec.workspace import Workspace

if TYPE_CHECKING:
    from outlinevec.index.tags import Tags

_LISTED = 200


class Said(BaseModel):
    """It names a quote and not a place, so a new index cannot move it to another sentence."""

    document: str
    tag: str
    verdict: Verdict
    quote: str = ""


def router(workspace: Workspace) -> APIRouter:
    routes = APIRouter(prefix="/tags")

    @routes.get("")
    def show(document: str | None = None, find: str = "") -> Response:
        tags = _tags(workspace)
        if document is None:
            found = [name for name in tags.tagged if find.casefold() in name.casefold()]
            return page("tagged.html", documents=found[:_LISTED], count=len(found), find=find)
        return page(
            "tags.html",
            report=_report(tags, document),
            rejected=tags.rejected(document),
            entries=tags.catalog.entries,
            formats={name: one.title for name, one in FORMATS.items() if one.fits(tags.catalog)},
        )

    @routes.get("/{kind}")
    def export(kind: str, document: str) -> Response:
        if kind not in FORMATS:
            raise Refusal(404, f"the formats are {', '.join(FORMATS)}")
        report = _report(tags := _tags(workspace), document)
        stem = re.sub(r"[^A-Za-z0-9]+", "-", f"{report.marking or ''} {PurePath(document).stem}")
        name = f"{stem[:100].strip('-') or 'report'}.{FORMATS[kind].suffix}"
        return download(FORMATS[kind].write([report], tags.catalog), name)

    @routes.post("")
    async def correct(request: Request) -> Response:
        said = await read_form(request, Said)
        await asyncio.to_thread(_store, workspace, said)
        answer = redirect("/tags", document=said.document)
        answer.headers["location"] += "#next"
        return answer

    return routes


def _store(workspace: Workspace, said: Said) -> None:
    store.check_quote(quote := " ".join(said.quote.split()))
    report = _report(tags := _tags(workspace), said.document)
    if quote and not Pieces([one.text for one in report.sentences]).holding(quote):
        raise Refusal(409, "that sentence has left the report; go back, and reload the page")
    entry = tags.entry(said.tag.strip())
    store.add(workspace, corrections=[Correction(said.document, entry.id, quote, said.verdict)])


def _tags(workspace: Workspace) -> "Tags":
    from outlinevec.searching import current_index

    if tags := current_index(workspace).tags:
        return tags
    raise Refusal(404, "the corpus has no tags; set tagging.catalog in params.yaml, and run again")


def _report(tags: "Tags", document: str) -> TaggedReport:
    if report := tags.report(document):
        return report
    raise Refusal(404, "there is no such report, or no run has tagged it yet")
