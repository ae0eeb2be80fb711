"""Retrieval: each query ranks the candidates, and scores the reciprocal rank of its best answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from outlinevec.corpus.overlap import HeldOutText
from outlinevec.evaluation.encoders import for_queries
from outlinevec.evaluation.pairs import Floats
from outlinevec.evaluation.results import BM25
from outlinevec.evaluation.task import HELD_OUT, Encode, Scores
from outlinevec.models.embedder import unit
from outlinevec.stems import language_of

Scorer = Callable[[Sequence["Query"]], Floats]
"""From queries to a row of scores for each, with a column per candidate."""

RECALL_AT = (1, 5, 10)
_QUERIES_AT_ONCE = 512
_RESAMPLES = 2000
_LANGUAGE_SAMPLE = 2000
_FUSION_RANK, _TIE_BREAK = 60, 1e-9


@dataclass(frozen=True)
class Query:
    text: str
    answers: frozenset[int]  # places among the candidates
    report: str = ""  # the queries of one report are not independent
    grades: tuple[float, ...] = ()  # of the answers, in the order of their places
    scope: str = ""  # if given, only the candidates of this scope are ranked


@dataclass(frozen=True)
class Retrieval:
    candidates: Sequence[str]
    queries: Mapping[str, Sequence[Query]]  # by split
    reports: Sequence[str] = ()
    scopes: Sequence[str] = ()  # by candidate
    metric: ClassVar[str] = "mrr"

    def only(self, split: str) -> Self:
        return replace(self, queries={split: self.queries.get(split, ())})

    def score(self, encode: Encode) -> Scores:
        return self._judge(self.cosines(encode))

    def by_query(self, encode: Encode, split: str) -> Floats:
        """Each query's value of `metric`."""
        return self._measured(self.cosines(encode), self.queries[split])[self.metric]

    def cosines(self, encode: Encode) -> Scorer:
        candidates = unit(encode(self.candidates))
        return lambda queries: unit(for_queries(encode)([q.text for q in queries])) @ candidates.T

    def similarity(self, scorer: Scorer, queries: Sequence[Query]) -> Floats:
        scores, scopes = scorer(queries), np.array(self.scopes)
        for row, query in zip(scores, queries, strict=True):
            if query.scope:
                row[scopes != query.scope] = -np.inf
        return scores

    def measure(self, similarity: Floats, queries: Sequence[Query]) -> dict[str, Floats]:
        rank = ranks(similarity, queries)
        return {Retrieval.metric: 1 / rank, **{f"recall_{k}": 1.0 * (rank <= k) for k in RECALL_AT}}

    def probe(self, encode: Encode) -> Scores:
        return {}

    def baselines(self) -> dict[str, Scores]:
        return {BM25: self._judge(self.bm25)}

    def score_fused(self, encode: Encode) -> Scores:
        return self._judge(self.fused(encode))

    @cached_property
    def bm25(self) -> Scorer:
        """On stems, without the stop words of the candidates' language."""
        import bm25s

        language, index = language_of(self.candidates[:_LANGUAGE_SAMPLE]), bm25s.BM25()
        index.index([language.stems(text) or [""] for text in self.candidates], show_progress=False)

        def matches(queries: Sequence[Query]) -> Floats:
            tokens = (index.get_tokens_ids(language.stems(query.text)) for query in queries)
            return np.array([index.get_scores_from_ids(ids) for ids in tokens])

        return matches

    def fused(self, encode: Encode) -> Scorer:
        """Reciprocal rank fusion of the cosines with BM25, which is what most teams have."""
        cosines = self.cosines(encode)

        def fuse(queries: Sequence[Query]) -> Floats:
            near, matches = self.similarity(cosines, queries), self.similarity(self.bm25, queries)
            by_meaning, by_words = (
                1 / (_FUSION_RANK + 1 + np.argsort(-scores, stable=True).argsort())
                for scores in (near, matches)
            )
            return np.asarray(by_meaning + by_words * (matches > 0) + _TIE_BREAK * near)

        return fuse

    def _measured(self, scorer: Scorer, queries: Sequence[Query]) -> dict[str, Floats]:
        starts = range(0, len(queries), _QUERIES_AT_ONCE)
        parts = (queries[start : start + _QUERIES_AT_ONCE] for start in starts)
        found = [self.measure(self.similarity(scorer, part), part) for part in parts]
        return {name: np.concatenate([part[name] for part in found]) for name in found[0]}

    def _judge(self, scorer: Scorer) -> Scores:
        scores: Scores = {}
        for split in HELD_OUT:
            if queries := self.queries.get(split):
                values = self._measured(scorer, queries)
                scores |= {(split, name): float(each.mean()) for name, each in values.items()}
                for name in (name for name in values if name in (self.metric, Retrieval.metric)):
                    bounds = interval(values[name], [q.report or q.text for q in queries])
                    scores[split, f"{name}_low"], scores[split, f"{name}_high"] = bounds
        return scores

    def held_out(self) -> HeldOutText:
        asked = [query.text for split in HELD_OUT for query in self.queries.get(split, ())]
        return HeldOutText(asked, self.reports)


def ranks(similarity: Floats, queries: Sequence[Query]) -> NDArray[np.int64]:
    """The rank of each query's best answer. A wrong candidate that ties with it goes first."""
    right = np.zeros(similarity.shape, bool)
    for row, query in zip(right, queries, strict=True):
        row[list(query.answers)] = True
    best = np.where(right, similarity, -np.inf).max(axis=1, keepdims=True)
    # Written as "not below", so that NaN counts against too.
    return np.asarray(1 + (~(similarity < best) & ~right).sum(axis=1))


def interval(values: Floats, reports: Sequence[str]) -> tuple[float, float]:
    """A 95% bootstrap interval for the mean, drawing whole reports."""
    means = resampled_means(values, reports, np.random.default_rng(0))
    low, high = np.quantile(means, [0.025, 0.975])
    return float(low), float(high)


def resampled_means(values: Floats, reports: Sequence[str], rng: np.random.Generator) -> Floats:
    groups = np.unique(reports, return_inverse=True)[1]
    sums, sizes = np.bincount(groups, values), np.bincount(groups)
    draws = rng.integers(len(sums), size=(_RESAMPLES, len(sums)))
    return np.asarray(sums[draws].sum(axis=1) / sizes[draws].sum(axis=1))
