"""Sets two models against each other on the development data, query by query."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from outlinevec.evaluation.label_free import MASKED, SECTIONS, recent_retrieval
from outlinevec.evaluation.pairs import Floats
from outlinevec.evaluation.results import (
    BENCHMARKS,
    LABEL_FREE,
    RECENT,
    SIMILARITY,
    Comparison,
    in_order,
)
from outlinevec.evaluation.retrieval import Retrieval, resampled_means
from outlinevec.evaluation.similarity import Similarity, spearman
from outlinevec.evaluation.suite import Suite
from outlinevec.evaluation.task import Encode
from outlinevec.models.embedder import Embedder, unit

_FEWEST_QUERIES = 10  # a bootstrap of fewer proves nothing
_FEWEST_TO_GUARD = 30  # with fewer, a label-free task would refuse good models by chance
_AGREEMENT_QUERIES = 300
_PROBES = ("The loader steals cookies.", "Install the update before Friday.", "", "Привет 世界")


@dataclass(frozen=True)
class DevelopmentScores:
    """One model's score for each query, and its correlations, by set."""

    ranks: Mapping[str, Floats]
    similarity: Mapping[str, float]
    cosines: Floats | None = None  # of some held-out sentences with the passages

    def agreement(self, other: "DevelopmentScores") -> float | None:
        """The mean correlation of a sentence's cosines in the two models."""
        if self.cosines is None or other.cosines is None:
            return None
        own, theirs = (
            unit(cosines - cosines.mean(axis=1, keepdims=True))
            for cosines in (self.cosines, other.cosines)
        )
        return float((own * theirs).sum(axis=1).mean())


@dataclass(frozen=True)
class DevelopmentSets:
    benchmarks: Mapping[str, Retrieval]
    label_free: Mapping[str, Retrieval]
    recent: Retrieval | None
    similarity: Mapping[str, Similarity]

    @classmethod
    def of(cls, suite: Suite) -> "DevelopmentSets":
        asked = {n: t for n, t in suite.tasks if isinstance(t, Retrieval) and t.queries.get("dev")}
        fixed, recent = suite.benchmarks.tasks, recent_retrieval(suite.prepared)
        return cls(
            {name: task for name, task in asked.items() if name in fixed},
            {n: t for n, t in asked.items() if n == MASKED or (n not in fixed and _can_guard(t))},
            recent if _can_guard(recent) else None,
            {name: task for name, task in fixed.items() if isinstance(task, Similarity)},
        )

    @property
    def basis(self) -> str:
        """The mean that ranks models."""
        return BENCHMARKS if self.benchmarks else LABEL_FREE

    @property
    def _judges(self) -> list[str]:
        """The other label-free tasks flatter a trained model, so they can only refuse one."""
        return [name for name in self.label_free if name == MASKED]

    @property
    def _retrieval(self) -> dict[str, Retrieval]:
        recent = {RECENT: self.recent} if self.recent else {}
        return {**self.benchmarks, **self.label_free, **recent}

    def mark(self, encode: Encode) -> DevelopmentScores:
        similarity = {}
        for name, task in self.similarity.items():
            u, v = map(unit, task.vectors(encode, "dev"))
            similarity[name] = spearman((u * v).sum(axis=1), task.labels("dev"))
        ranks = {name: t.by_query(encode, "dev") for name, t in self._retrieval.items()}
        if self.benchmarks or MASKED not in self.label_free:
            return DevelopmentScores(ranks, similarity)
        asked = self.label_free.get(SECTIONS, self.label_free[MASKED])
        texts = [query.text for query in asked.queries["dev"][:_AGREEMENT_QUERIES]]
        return DevelopmentScores(ranks, similarity, asked.cosines(encode)(texts))

    def merit(self, marks: DevelopmentScores) -> float:
        names = self.benchmarks or self._judges
        return fmean(marks.ranks[name].mean() for name in names) if names else 0.0

    def compare(
        self, new: DevelopmentScores, old: DevelopmentScores, confidence: float
    ) -> tuple[Comparison, ...]:
        """The means first, and then each set."""
        retrieval = {BENCHMARKS: list(self.benchmarks), LABEL_FREE: self._judges}
        retrieval |= {name: [name] for name in self._retrieval}
        similarity = {SIMILARITY: list(self.similarity), **{n: [n] for n in self.similarity}}
        found = [
            Comparison(
                label,
                fmean(new.ranks[name].mean() for name in names),
                fmean(old.ranks[name].mean() for name in names),
                *self._bounds(names, new, old, confidence),
            )
            for label, names in retrieval.items()
            if names
        ] + [
            Comparison(label, *(fmean(marks.similarity[n] for n in names) for marks in (new, old)))
            for label, names in similarity.items()
            if names
        ]
        return in_order(found)

    def _bounds(
        self, names: list[str], new: DevelopmentScores, old: DevelopmentScores, confidence: float
    ) -> tuple[float | None, float | None]:
        """The wider of two intervals: drawing reports, which a few cannot do well, and queries."""
        gains = {name: new.ranks[name] - old.ranks[name] for name in names}
        if sum(map(len, gains.values())) < _FEWEST_QUERIES:
            return None, None
        rng, by_report, by_query = np.random.default_rng(0), [], []
        for name, gain in gains.items():
            queries = self._retrieval[name].queries["dev"]
            by_report.append(resampled_means(gain, [q.report or q.text for q in queries], rng))
            by_query.append(resampled_means(gain, [q.text for q in queries], rng))
        tail = (1 - confidence) / 2
        low, high = np.quantile(np.mean([by_report, by_query], axis=1), [tail, 1 - tail], axis=1)
        return float(low.min()), float(high.max())


def _can_guard(task: Retrieval) -> bool:
    return len(task.queries["dev"]) >= _FEWEST_TO_GUARD


def embedding_fault(model: Embedder) -> str | None:
    """What is wrong with the model's vectors, if anything."""
    vectors = model.encode(_PROBES)
    if vectors.shape != (len(_PROBES), model.dimension) or not np.isfinite(vectors).all():
        return "it does not give a finite vector for each text"
    if np.array_equal(vectors[0], vectors[1]):
        return "it gives different texts the same vector"
    return None
