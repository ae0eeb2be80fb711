"""The page of the reports that resemble one. A file that is dropped in also gets its tags.

That file stays in memory, and is gone once the page has been sent.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from fastapi import APIRouter, Request, Response
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from outlinevec.document import Annotation
from outlinevec.errors import OutlinevecError, UnreadableDocument
from outlinevec.index.scope import Scope
from outlinevec.serving import messages
from outlinevec.serving.messages import Refusal
from outlinevec.serving.pages import page
from outlinevec.serving.queueing import Queue
from outlinevec.workspace import Workspace

if TYPE_CHECKING:
    from outlinevec.tagging.results import TaggedReport
    from outlinevec.tagging.tagger import Tagger

MOST_TAGGED = 3000  # sentences, each of which a transformer reads while the reader waits
_SIMILAR = 10


class _InMemory(MultiPartParser):
    spool_max_size = 2 * messages.MAX_REPORT_BYTES  # so that no file ever goes to the disk


def router(workspace: Workspace) -> APIRouter:
    routes, queue, thread = APIRouter(prefix="/similar"), Queue(), ThreadPoolExecutor(1)
    show = partial(page, "similar.html", most_bytes=messages.MAX_REPORT_BYTES, most=MOST_TAGGED)

    @routes.get("")
    def known(id: str | None = None) -> Response:
        from outlinevec.index.similar import find_similar
        from outlinevec.searching import current_index

        if id is None:
            return show()
        index = current_index(workspace)
        if not (rows := index.rows.of_document(id)):
            raise Refusal(404, "there is no such document")
        about = index.rows.cited(index.rows.document(rows.start))
        return show(about=about, similar=find_similar(index, id, _SIMILAR, Scope()))

    def dropped(content: bytes, name: str) -> Response:
        from outlinevec.index.similar import find_similar
        from outlinevec.searching import current_index
        from outlinevec.structure.files import annotate_content

        try:
            report = annotate_content(content, name)
        except UnreadableDocument as error:
            return show(400, fault=f"that file cannot be read ({error})")
        similar = find_similar(current_index(workspace), report, _SIMILAR, Scope())
        answer = partial(show, about=report, name=name, similar=similar)
        try:
            return answer(tagged=_tagged(workspace, name, report))
        except OutlinevecError as error:
            return answer(untagged=str(error))

    @routes.post("")
    async def drop(request: Request) -> Response:
        async def answer() -> Response:
            return await asyncio.wrap_future(thread.submit(dropped, *await _file(request)))

        return await queue.run(request, 1, answer)

    return routes


async def _file(request: Request) -> tuple[bytes, str]:
    if not request.headers.get("content-type", "").startswith("multipart/form-data"):
        raise Refusal(400, "the body is not a form with a file")
    try:
        form = await _InMemory(request.headers, request.stream(), max_files=1, max_fields=1).parse()
    except MultiPartException as error:
        raise Refusal(400, f"the form cannot be read ({error.message})") from error
    if not (isinstance(file := form.get("report"), UploadFile) and file.filename):
        raise Refusal(400, "choose a file first")
    with file.file:
        return await file.read(), file.filename


def _tagged(workspace: Workspace, name: str, report: Annotation) -> "TaggedReport":
    from outlinevec.taggers import decided_at

    if not (decided := decided_at(workspace)):
        raise OutlinevecError(
            "there is no tagger; set tagging.catalog in params.yaml, and run again"
        )
    if (count := len(report.sentences)) > MOST_TAGGED:
        raise OutlinevecError(
            f"it has {count:,} sentences, and this page tags {MOST_TAGGED:,}; use `outlinevec tag`"
        )
    return _tagger(workspace, decided).tag(name, report)


@lru_cache(1)
def _tagger(workspace: Workspace, decided: int) -> "Tagger":
    """The index has usually loaded the base that the tagger reads."""
    from outlinevec.models.hybrid.embedder import HybridEmbedder
    from outlinevec.searching import current_index
    from outlinevec.taggers import open_tagger, pipelines_tagger

    model = current_index(workspace).ranker.model
    base = model.contextual if isinstance(model, HybridEmbedder) else model
    own = pipelines_tagger(workspace, None, base, any_model=False) if base else None
    return own or open_tagger(None, None, workspace.root)
