"""The page of one document, with its outline, and each sentence's governors and tags."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from outlinevec.serving.messages import Refusal
from outlinevec.serving.pages import page
from outlinevec.workspace import Workspace

SENTENCES = 1000  # on one page


def router(workspace: Workspace) -> APIRouter:
    routes = APIRouter()

    @routes.get("/document")
    def read(id: str, at: Annotated[int, Query(ge=0)] = 0) -> Response:
        from outlinevec.index.documents import read_whole
        from outlinevec.searching import current_index

        index = current_index(workspace)
        if not (rows := index.rows.of_document(id)):
            raise Refusal(404, "there is no such document")
        whole, report = read_whole(index, id), index.tags.report(id) if index.tags else None
        first = min(at, len(whole.sentences) - 1) // SENTENCES * SENTENCES
        return page(
            "document.html",
            whole=whole,
            report=report,
            at=at,
            shown=range(first, min(first + SENTENCES, len(whole.sentences))),
            openings=set(map(index.rows.start, rows)),
        )

    return routes
