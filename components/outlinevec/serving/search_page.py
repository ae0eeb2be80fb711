"""The search page. Its address holds all that was asked, so it can be shared."""

import asyncio
import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import cache, lru_cache, partial
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, BeforeValidator, Field

from outlinevec import tlp
from outlinevec.errors import BadQuery
from outlinevec.evaluation.judgments import store
from outlinevec.evaluation.judgments.records import Judged, Question, folded
from outlinevec.evaluation.judgments.resolving import Place, resolve
from outlinevec.index.scope import UNMARKED, Scope
from outlinevec.serving.judging import Mark, store_mark, within_limit
from outlinevec.serving.pages import page, read_form, redirect
from outlinevec.serving.queueing import Queue
from outlinevec.serving.searches import OpenReranker, Searches
from outlinevec.workspace import Workspace

if TYPE_CHECKING:
    from outlinevec.index.hits import Hit, Rows
    from outlinevec.index.queries import Index
    from outlinevec.index.reranking import Reranker

_MOST_HITS = 100
_RUNS = re.compile(r"(\w(?:\S*\w)?)")  # what stands between spaces, less its punctuation

Day = Annotated[date | None, BeforeValidator(lambda given: given or None)]


class Address(BaseModel):
    q: str = ""
    source: str = ""
    since: Day = None
    until: Day = None
    marking: list[str] = []
    rerank: bool = False
    limit: Annotated[int, Field(ge=1, le=_MOST_HITS)] = 10

    @property
    def scope(self) -> Scope:
        return Scope(
            [self.source] if self.source else (), self.since, self.until, self.marking or ()
        )

    def fields(self, **changes: object) -> list[tuple[str, object]]:
        given = self.model_dump(exclude={"marking"}, exclude_defaults=True) | changes
        return [*given.items(), *(("marking", one) for one in self.marking)]


@dataclass(frozen=True)
class Shown:
    hit: "Hit"
    excerpt: list[tuple[bool, str]]  # in runs, with whether the query has their words
    quote: str  # empty if the passage has no word, and so cannot be judged
    relevant: bool | None


def router(workspace: Workspace, reranker: OpenReranker | None) -> APIRouter:
    routes, queue, searches = APIRouter(), Queue(), Searches(workspace, reranker)

    @routes.get("/")
    async def search(asked: Annotated[Address, Query()], request: Request) -> Response:
        """An address from a server that reranks also works on one that does not."""
        work = partial(_answer, workspace, asked, bool(reranker))
        rerank = bool(reranker and asked.rerank and asked.q.strip())
        return await queue.run(request, asked.limit, partial(searches.run, work, rerank=rerank))

    @routes.post("/")
    async def mark(asked: Annotated[Address, Query()], request: Request) -> Response:
        """A query is stored only now, as the question of its first judgment."""
        said, question = await read_form(request, Mark), Question.of(asked.q)
        await asyncio.to_thread(store_mark, workspace, question.id, said, [question])
        return redirect(f"/?{request.url.query}#hit{said.at}")

    return routes


def _answer(
    workspace: Workspace,
    asked: Address,
    can_rerank: bool,
    index: "Index",
    reranker: "Reranker | None",
) -> Response:
    """Without a query, it lists the newest documents."""
    from outlinevec.index.documents import list_documents
    from outlinevec.index.queries import Wanted

    sources, markings = _choices(index.rows)
    show = partial(
        page,
        "search.html",
        asked=asked,
        sources=sources,
        markings=dict.fromkeys([*markings, *asked.marking]),
        can_rerank=can_rerank,
        model=index.version,
        more=min(asked.limit + 20, _MOST_HITS),
    )
    try:
        if not asked.q.strip():
            return show(documents=list_documents(index, asked.scope, limit=asked.limit))
        hits = index.search(asked.q, asked.limit, asked.scope, Wanted(reranker=reranker))
    except BadQuery as error:
        return show(400, fault=str(error))
    words = index.ranker.words
    sought = set(words.stems(" ".join([asked.q, *(hits[0].expanded if hits else ())])))
    is_sought = cache(lambda run: not sought.isdisjoint(words.stems(run)))
    excerpts = [_marked(hit.excerpt, is_sought) for hit in hits]
    judged = store.read_question(workspace, Question.of(asked.q))
    quotes, marks = _judged(index.rows, hits, judged)
    shown = list(map(Shown, hits, excerpts, quotes, marks))
    return show(hits=shown, can_judge=bool(folded(asked.q)), is_reranked=bool(reranker))


@lru_cache(1)
def _choices(rows: "Rows") -> tuple[list[str], list[str]]:
    """The sources and the markings that its documents have."""
    documents = rows.listed(Scope())
    marked = {one["marking"] for one in documents}
    markings = [one for one in tlp.MARKINGS if one in marked]
    unmarked = [UNMARKED] if markings and None in marked else []
    return sorted({one["source"] for one in documents}), [*markings, *unmarked]


def _marked(text: str, is_sought: Callable[[str], bool]) -> list[tuple[bool, str]]:
    return [(found, "".join(own)) for found, own in groupby(_RUNS.split(text), is_sought)]


def _judged(rows: "Rows", hits: list["Hit"], judged: Judged) -> tuple[list[str], list[bool | None]]:
    """The quotes are the judging page's, so that a mark on either page replaces the other's."""
    own, marks = judged.of_documents({hit.document for hit in hits}), dict[Place, bool]()
    for known in resolve(own, lambda document: list(map(rows.text, rows.of_document(document)))):
        marks = dict.fromkeys(known.wrong, False) | dict.fromkeys(known.right, True)
    quotes, said = [], []
    for hit in hits:
        number = bisect_right(span := rows.of_document(hit.document), hit.index, key=rows.start) - 1
        quote = within_limit(rows.text(span[number]))
        quotes.append(quote if any(map(str.isalnum, quote)) else "")
        said.append(marks.get((hit.document, number)))
    return quotes, said
