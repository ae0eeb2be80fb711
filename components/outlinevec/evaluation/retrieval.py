"""Retrieval: each query ranks the candidates, and scores the reciprocal rank of its best answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outlinevec.corpus.overlap import HeldOutText, words
from outlinevec.evaluation.task import Encode, Scores, unit


@dataclass(frozen=True)
class Query:
    text: str
    answers: frozenset[int]  # places among the candidates


@dataclass(frozen=True)
class Retrieval:
    candidates: Sequence[str]
    queries: Mapping[str, Sequence[Query]]  # by split
    reports: Sequence[str] = ()

    def only(self, split: str) -> "Retrieval":
        return Retrieval(self.candidates, {split: self.queries.get(split, ())})

    def score(self, encode: Encode) -> Scores:
        candidates = unit(encode(self.candidates))
        return {
            (split, "mrr"): mrr(unit(encode([q.text for q in queries])) @ candidates.T, queries)
            for split, queries in self.queries.items()
            if queries
        }

    def baselines(self) -> dict[str, Scores]:
        import bm25s

        index = bm25s.BM25()
        index.index([words(text) for text in self.candidates], show_progress=False)

        def matches(query: Query) -> Any:
            return index.get_scores_from_ids(index.get_tokens_ids(words(query.text)))

        return {
            "bm25": {
                (split, "mrr"): mrr(np.array([matches(query) for query in queries]), queries)
                for split, queries in self.queries.items()
                if queries
            }
        }

    def held_out(self) -> HeldOutText:
        return HeldOutText([q.text for part in self.queries.values() for q in part], self.reports)


def ranks(similarity: NDArray[np.floating[Any]], queries: Sequence[Query]) -> NDArray[np.int64]:
    """The rank of each query's best answer. A wrong candidate that ties with it goes first."""
    right = np.zeros(similarity.shape, bool)
    for row, query in zip(right, queries, strict=True):
        row[list(query.answers)] = True
    best = np.where(right, similarity, -np.inf).max(axis=1, keepdims=True)
    # Written as "not below", so that NaN counts against too.
    return np.asarray(1 + (~(similarity < best) & ~right).sum(axis=1))


def mrr(similarity: NDArray[np.floating[Any]], queries: Sequence[Query]) -> float:
    return float((1 / ranks(similarity, queries)).mean())
