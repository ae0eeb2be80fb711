"""The systems under comparison, and the passages that they find for a question."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from outlinevec import searching
from outlinevec.corpus.splits import position
from outlinevec.evaluation.judgments.records import Judged, Question, folded
from outlinevec.evaluation.judgments.resolving import Answered, Place, resolve
from outlinevec.evaluation.judgments.scoring import CUTOFF, DISCOUNTS, Rankings
from outlinevec.index.hits import Hit
from outlinevec.index.queries import Wanted
from outlinevec.index.scope import Scope
from outlinevec.judging.systems import BASELINES, open_system
from outlinevec.workspace import Workspace

CHAMPION = "champion"
SYSTEMS = (CHAMPION, *BASELINES)
_KEPT_DOCUMENTS, _KEPT_QUESTIONS = 1000, 10_000


@dataclass(frozen=True)
class Passage:
    """`quote` is all of its text, with the headings that open it."""

    hit: Hit
    quote: str

    @property
    def path(self) -> str:
        return " › ".join(dict.fromkeys(filter(None, [self.hit.title, *self.hit.headings])))


class Panel:
    """It is of one `index`, and is made anew when another takes that one's place."""

    def __init__(self, workspace: Workspace, more: Sequence[str] = ()) -> None:
        self.index = searching.current_index(workspace)
        self.systems = {name: open_system(workspace, name) for name in (*SYSTEMS, *more)}
        self.passages = lru_cache(_KEPT_DOCUMENTS)(self._passages)
        self.rankings = lru_cache(_KEPT_QUESTIONS)(self._rankings)

    def _passages(self, document: str) -> list[Passage]:
        rows = self.index.rows
        return [Passage(rows.hit(n, 0, [], ""), rows.text(n)) for n in rows.of_document(document)]

    def passage(self, place: Place) -> Passage:
        return self.passages(place[0])[place[1]]

    def _rankings(self, question: str) -> Rankings:
        def place(hit: Hit) -> Place:
            own = self.passages(hit.document)
            return hit.document, bisect_right(own, hit.index, key=lambda one: one.hit.index) - 1

        return {
            name: list(map(place, system.search(question, CUTOFF, Scope(), Wanted("passage"))))
            for name, system in self.systems.items()
        }

    def resolved(self, judged: Judged) -> list[Answered]:
        return resolve(judged, lambda document: [one.quote for one in self.passages(document)])

    def pool(self, question: Question, depth: int) -> list[Place]:
        """The systems' first hits. Those that they rank most unlike come first, ties by chance."""
        rankings = self.rankings(question.text).values()
        weights = [dict(zip(own, DISCOUNTS, strict=False)) for own in rankings]
        pooled = {place for own in rankings for place in own[:depth]}

        def order(place: Place) -> tuple[float, float]:
            spread = np.std([own.get(place, 0) for own in weights])
            return -round(float(spread), 1), position(f"{question.id} {place}")

        return sorted((one for one in pooled if folded(self.passage(one).quote)), key=order)
