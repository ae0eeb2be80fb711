"""Finds today's passages for judgments, however the documents are cut now."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate

from outlinevec.evaluation.judgments.records import Judged, Judgment, Question, folded

Place = tuple[str, int]
"""A document's identity, and the number of one of its passages, from 0."""


class Pieces:
    """A document's passages or sentences in order, in which quotes are looked up.

    Only letters and digits count, so a quote matches however it was typeset, wrapped or defanged.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        words = list(map(folded, texts))
        self.count, self._text = len(texts), "".join(map("".join, words))
        self._starts = [0, *accumulate(sum(map(len, own)) for own in words)]
        self._word_edges = {0, *accumulate(len(word) for own in words for word in own)}

    def holding(self, quote: str) -> list[int]:
        """Those that have half of the quote, or are half made of it. None if it has gone."""
        sought, found = "".join(folded(quote)), set[int]()
        for start in self._occurrences(sought):
            end, edges = start + len(sought), self._starts
            touched = range(bisect_right(edges, start) - 1, bisect_left(edges, end))
            shared = {n: min(end, edges[n + 1]) - max(start, edges[n]) for n in touched}
            found.update(
                n
                for n, size in shared.items()
                if size and 2 * size >= min(len(sought), edges[n + 1] - edges[n])
            )
        return sorted(found)

    def sentences(self, quote: str) -> list[int]:
        """As `holding`, but a quote of a whole piece, such as a cell, means no longer one."""
        found, size = self.holding(quote), len("".join(folded(quote)))
        return [n for n in found if self._starts[n + 1] - self._starts[n] == size] or found

    def _occurrences(self, sought: str) -> Iterator[int]:
        start = -1
        while sought and (start := self._text.find(sought, start + 1)) >= 0:
            if {start, start + len(sought)} <= self._word_edges:
                yield start


@dataclass
class Answered:
    """A question's judgments on today's passages.

    Each of the `answers` is one thing that was judged relevant, with the passages that show it: a
    ranking gains once for each. `wrong` are the passages that were judged not to answer.
    """

    question: Question
    answers: list[frozenset[Place]] = field(default_factory=list)
    wrong: set[Place] = field(default_factory=set)
    stale: list[Judgment] = field(default_factory=list)

    @property
    def right(self) -> set[Place]:
        return set[Place]().union(*self.answers)


def resolve(judged: Judged, passages: Callable[[str], Sequence[str]]) -> list[Answered]:
    """Every question, in order. `passages` gives a document's, or none if it is not served.

    Their texts must be the document's own, in order, with no title repeated in front of each.
    """
    pieces = cache(lambda document: Pieces(passages(document)))
    own = defaultdict[str, list[Judgment]](list)
    for judgment in judged.judgments:
        own[judgment.question].append(judgment)
    return [_answered(question, own[question.id], pieces) for question in judged.questions]


def _answered(
    question: Question, judgments: list[Judgment], pieces: Callable[[str], Pieces]
) -> Answered:
    """A quote outranks a whole document, and a passage with any relevant quote is relevant."""
    found, settled = Answered(question), set[Place]()
    for one in sorted(judgments, key=lambda j: (not j.quote, not j.relevant, j.quote)):
        text = pieces(one.document)
        numbers = text.sentences(one.quote) if one.quote else range(text.count)
        places = frozenset((one.document, n) for n in numbers)
        if not places:
            found.stale.append(one)
        elif not one.relevant:
            found.wrong |= places - settled
        elif met := [n for n, answer in enumerate(found.answers) if answer & places]:
            found.answers[met[0]] |= places - settled if one.quote else frozenset()
        elif places - settled:
            found.answers.append(places - settled)
        settled |= places if one.quote and places else set()
    return found
