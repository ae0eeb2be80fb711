"""Retrieval: each query ranks the candidates, and scores the reciprocal rank of its best answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outlinevec.corpus.overlap import HeldOutText, words
from outlinevec.evaluation.task import Encode, Scores
from outlinevec.models.embedder import unit

RECALL_AT = (1, 5, 10)
_RESAMPLES = 2000


@dataclass(frozen=True)
class Query:
    text: str
    answers: frozenset[int]  # places among the candidates
    report: str = ""  # the queries of one report are not independent


@dataclass(frozen=True)
class Retrieval:
    candidates: Sequence[str]
    queries: Mapping[str, Sequence[Query]]  # by split
    reports: Sequence[str] = ()

    def only(self, split: str) -> "Retrieval":
        return Retrieval(self.candidates, {split: self.queries.get(split, ())})

    def score(self, encode: Encode) -> Scores:
        candidates = unit(encode(self.candidates))
        return self._judge(lambda texts: unit(encode(texts)) @ candidates.T)

    def reciprocal_ranks(self, encode: Encode, split: str) -> NDArray[np.floating[Any]]:
        queries = self.queries[split]
        similarity = unit(encode([q.text for q in queries])) @ unit(encode(self.candidates)).T
        return 1 / ranks(similarity, queries)

    def probe(self, encode: Encode) -> Scores:
        return {}

    def baselines(self) -> dict[str, Scores]:
        import bm25s

        index = bm25s.BM25()
        index.index([words(text) for text in self.candidates], show_progress=False)

        def matches(texts: Sequence[str]) -> Any:
            tokens = (index.get_tokens_ids(words(text)) for text in texts)
            return np.array([index.get_scores_from_ids(ids) for ids in tokens])

        return {"bm25": self._judge(matches)}

    def _judge(self, similarity: Callable[[Sequence[str]], Any]) -> Scores:
        scores: Scores = {}
        for split, queries in self.queries.items():
            if queries:
                rank = ranks(similarity([query.text for query in queries]), queries)
                low, high = interval(1 / rank, [query.report or query.text for query in queries])
                found = {"mrr": (1 / rank).mean(), "mrr_low": low, "mrr_high": high}
                found |= {f"recall_{k}": (rank <= k).mean() for k in RECALL_AT}
                scores |= {(split, name): float(value) for name, value in found.items()}
        return scores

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


def interval(values: NDArray[np.floating[Any]], reports: Sequence[str]) -> tuple[float, float]:
    """A 95% bootstrap interval for the mean, drawing whole reports."""
    means = resampled_means(values, reports, np.random.default_rng(0))
    low, high = np.quantile(means, [0.025, 0.975])
    return float(low), float(high)


def resampled_means(
    values: NDArray[np.floating[Any]], reports: Sequence[str], rng: np.random.Generator
) -> NDArray[np.floating[Any]]:
    groups = np.unique(reports, return_inverse=True)[1]
    sums, sizes = np.bincount(groups, values), np.bincount(groups)
    draws = rng.integers(len(sums), size=(_RESAMPLES, len(sums)))
    return np.asarray(sums[draws].sum(axis=1) / sizes[draws].sum(axis=1))
