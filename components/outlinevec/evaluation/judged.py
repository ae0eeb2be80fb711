"""Retrieval in which people have graded several passages for each query: nDCG@10, as in BEIR."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from outlinevec.evaluation.pairs import Floats
from outlinevec.evaluation.retrieval import Query, Retrieval

_CUTOFF = 10
_RECALL_AT = (10, 100)


class JudgedRetrieval(Retrieval):
    metric: ClassVar[str] = "ndcg_10"

    def measure(self, similarity: Floats, queries: Sequence[Query]) -> dict[str, Floats]:
        """Gains are the grades themselves, as in trec_eval. Ties count against the model."""
        discounts = 1 / np.log2(np.arange(2, 2 + _CUTOFF))
        rows = []
        for scores, query in zip(np.nan_to_num(similarity, nan=-np.inf), queries, strict=True):
            grades = np.zeros(len(scores))
            grades[sorted(query.answers)] = query.grades or 1
            depth = min(len(scores), max(_RECALL_AT))
            near = np.flatnonzero(scores >= np.partition(scores, -depth)[-depth])
            found = grades[near[np.lexsort((grades[near], -scores[near]))]]
            best = np.sort(grades[grades > 0])[::-1]
            gain, ideal = (g[:_CUTOFF] @ discounts[: len(g[:_CUTOFF])] for g in (found, best))
            rows.append([gain / ideal, *((found[:k] > 0).sum() / len(best) for k in _RECALL_AT)])
        names = (self.metric, *(f"recall_{k}" for k in _RECALL_AT))
        return dict(zip(names, np.array(rows).T, strict=True))
