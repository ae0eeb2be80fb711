"""The pages on which people judge hits, one at a time, without knowing which system found them."""

import asyncio
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from outlinevec.evaluation.judgments import store
from outlinevec.evaluation.judgments.records import Judged, Judgment, Question
from outlinevec.evaluation.judgments.resolving import Answered, Pieces
from outlinevec.serving.messages import Refusal
from outlinevec.serving.pages import page, read_form, redirect
from outlinevec.workspace import Workspace

if TYPE_CHECKING:
    from outlinevec.judging.panel import Panel

_TAKEN_SECONDS = 120  # for which a question that is on somebody's screen goes to nobody else


class Cursor(BaseModel):
    """How many of each system's hits are pooled, and a place in a question's pool."""

    depth: Annotated[int, Field(ge=1, le=10)] = 5
    at: Annotated[int, Field(ge=0)] = 0


class Showing(Cursor):
    again: bool = False  # whether to show the hit there although it is judged


class Mark(Cursor):
    document: str
    quote: Annotated[str, Field(min_length=1)]
    relevant: Literal["yes", "no"]


class Typed(BaseModel):
    questions: str


def router(workspace: Workspace) -> APIRouter:
    routes, desk = APIRouter(prefix="/judge"), Judging(workspace)
    routes.get("")(desk.questions)
    routes.post("")(desk.add)
    routes.get("/next")(desk.next)
    routes.get("/{name}")(desk.hit)
    routes.post("/{name}")(desk.mark)
    return routes


class Judging:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._searching = workspace, threading.Lock()
        self._kept: Panel | None = None
        self._shown: dict[str, float] = {}  # when each question last was

    def questions(self, done: int | None = None) -> Response:
        """`done` is the depth to which nothing is left to judge."""
        judged = store.read(self._workspace)
        counts = Counter((one.question, one.relevant) for one in judged.judgments)
        return page("questions.html", questions=judged.questions, counts=counts, done=done)

    async def add(self, request: Request) -> Response:
        from outlinevec.evaluation.judgments.files import read_lines

        typed = await read_form(request, Typed)
        questions = (Question.of(row["question"]) for _, row in read_lines(typed.questions))
        await asyncio.to_thread(store.add, self._workspace, questions)
        return redirect("/judge")

    def next(self, depth: Annotated[int, Query(ge=1, le=10)] = 5, after: str = "") -> Response:
        """The first question with hits left, and for choice one that nobody else is at."""
        judged, since = store.read(self._workspace), time.monotonic() - _TAKEN_SECONDS
        names = [one.id for one in judged.questions]
        later = names[names.index(after) + 1 :] if after in names else names
        for name in sorted(later, key=lambda name: self._shown.get(name, since) > since):
            with self._panel() as panel:
                known = _resolved(panel, judged, name)
                if {*panel.pool(known.question, depth)} - known.right - known.wrong:
                    return redirect(f"/judge/{name}", depth=depth)
        return redirect("/judge", done=depth)

    def hit(self, name: str, cursor: Annotated[Showing, Query()]) -> Response:
        with self._panel() as panel:
            known = _resolved(panel, store.read(self._workspace), name)
            pool = panel.pool(known.question, cursor.depth)
            marks = dict.fromkeys(known.right, "yes") | dict.fromkeys(known.wrong, "no")
            left = [n for n, place in enumerate(pool) if cursor.again or place not in marks]
            if (at := next((n for n in left if n >= cursor.at), None)) is None:
                return page("judged.html", question=known.question, cursor=cursor, size=len(pool))
            self._shown[name] = time.monotonic()
            document, number = pool[at]
            own = panel.passages(document)
        return page(
            "hit.html",
            question=known.question,
            cursor=Cursor(depth=cursor.depth, at=at),
            size=len(pool),
            judged=len(marks.keys() & pool),
            mark=marks.get(pool[at]),
            passage=own[number],
            quote=within_limit(own[number].quote),
            before=own[:number][-1:],
            after=own[number + 1 :][:1],
        )

    async def mark(self, name: str, request: Request) -> Response:
        """The form names a document and a quote, so a new index cannot move it to another hit."""
        mark = await read_form(request, Mark)
        await asyncio.to_thread(store_mark, self._workspace, name, mark)
        return redirect(f"/judge/{name}", depth=mark.depth, at=mark.at + 1)

    @contextmanager
    def _panel(self) -> Iterator["Panel"]:
        """A retraining, a `forget` or a withdrawal gives a new index, and so a new panel."""
        from outlinevec.judging.panel import Panel
        from outlinevec.searching import current_index

        with self._searching:
            if not self._kept or self._kept.index is not current_index(self._workspace):
                self._kept = Panel(self._workspace)
            yield self._kept


def store_mark(workspace: Workspace, name: str, mark: Mark, new: Iterable[Question] = ()) -> None:
    from outlinevec.searching import current_index

    store.check_quote(mark.quote)
    rows = current_index(workspace).rows
    if not Pieces(list(map(rows.text, rows.of_document(mark.document)))).holding(mark.quote):
        raise Refusal(409, "that passage has left the corpus; go back, and reload the page")
    judgment = Judgment(name, mark.document, " ".join(mark.quote.split()), mark.relevant == "yes")
    store.add(workspace, new, [judgment])


def _resolved(panel: "Panel", judged: Judged, name: str) -> Answered:
    if not (found := panel.resolved(judged.of_questions(lambda one: one.id == name))):
        raise Refusal(404, "there is no such question")
    return found[0]


def within_limit(quote: str) -> str:
    """A listing may be one sentence of any length. A form may double its line ends."""
    most = store.MAX_QUOTE_CHARACTERS // 2
    return quote if len(quote) <= most else quote[:most].rsplit(maxsplit=1)[0]
