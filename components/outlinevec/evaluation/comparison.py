"""Sets two models against each other on the development data, query by query."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from statistics import fmean

import numpy as np
from scipy.special import stdtrit

from outlinevec.evaluation.judgments.ranking import Hits, Questions
from outlinevec.evaluation.judgments.scoring import FEWEST_DIFFERING
from outlinevec.evaluation.label_free import JUDGES, MASKED, SECTIONS, section_retrieval
from outlinevec.evaluation.pairs import Floats
from outlinevec.evaluation.results import (
    BENCHMARKS,
    FEWEST_TO_DECIDE,
    LABEL_FREE,
    QUESTIONS,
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
# A set is saturated if a model in use misses fewer queries than this number, or this share.
_FEWEST_MISSES, _LEAST_MISSED = 6, 0.05
_AGREEMENT_QUERIES = 300
_PROBES = ("The loader steals cookies.", "Install the update before Friday.", "", "Привет 世界")


@dataclass(frozen=True)
class DevelopmentScores:
    """One model's score for each query, and its correlations, by set."""

    ranks: Mapping[str, Floats]
    similarity: Mapping[str, float]
    cosines: Floats | None = None  # of some held-out sentences with the passages
    hits: Hits = ()  # for the judged questions

    def mean(self, weights: Mapping[str, float]) -> float:
        return float(sum(weight * self.ranks[name].mean() for name, weight in weights.items()))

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
    """`aside` has the benchmarks that cannot tell models apart, each with the reason."""

    benchmarks: Mapping[str, Retrieval]
    label_free: Mapping[str, Retrieval]
    recent: Retrieval | None
    similarity: Mapping[str, Similarity]
    aside: Mapping[str, str] = field(default_factory=dict)
    questions: Questions | None = None

    @classmethod
    def of(cls, suite: Suite, questions: Questions | None = None) -> "DevelopmentSets":
        asked = {n: t for n, t in suite.tasks if isinstance(t, Retrieval) and t.queries.get("dev")}
        fixed = suite.benchmarks.tasks
        recent = section_retrieval(suite.prepared, "recent", mask=True)
        benchmarks = {name: task for name, task in asked.items() if name in fixed}
        similarity = {name: task for name, task in fixed.items() if isinstance(task, Similarity)}
        sizes = {name: len(task.queries["dev"]) for name, task in benchmarks.items()}
        sizes |= {name: len(task.labels("dev")) for name, task in similarity.items()}
        aside = {
            name: f"it has {size} development examples, and needs {FEWEST_TO_DECIDE}"
            for name, size in sizes.items()
            if size < FEWEST_TO_DECIDE
        }
        return cls(
            benchmarks,
            {n: t for n, t in asked.items() if n in JUDGES or (n not in fixed and _can_guard(t))},
            recent if _can_guard(recent) else None,
            {name: task for name, task in similarity.items() if name not in aside},
            aside,
            questions,
        )

    def without_saturated(self, in_use: Iterable[DevelopmentScores]) -> "DevelopmentSets":
        """Set aside each benchmark on which one of these models leaves no room for a gain."""
        aside = dict(self.aside)
        for marks in in_use:
            for name in self._deciding:
                size, right = len(marks.ranks[name]), np.isclose(marks.ranks[name], 1).sum()
                if size - right < max(_FEWEST_MISSES, _LEAST_MISSED * size):
                    aside[name] = (
                        f"the base model or the champion already answers {right} of its {size} "
                        "development queries perfectly, so it cannot show a gain"
                    )
        return replace(self, aside=aside)

    @property
    def _deciding(self) -> list[str]:
        return [name for name in self.benchmarks if name not in self.aside]

    @property
    def basis(self) -> str:
        """The mean that ranks models."""
        return BENCHMARKS if self._deciding else LABEL_FREE

    @property
    def _judges(self) -> dict[str, float]:
        """None without `masked`: the others flatter a trained model, and alone can only refuse."""
        names = [name for name in JUDGES if name in self.label_free and MASKED in self.label_free]
        return {name: JUDGES[name] / sum(JUDGES[n] for n in names) for name in names}

    @property
    def _means(self) -> dict[str, dict[str, float]]:
        """Each mean's sets, with their weights."""
        alike = {name: 1 / len(self._deciding) for name in self._deciding}
        return {BENCHMARKS: alike, LABEL_FREE: self._judges}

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
        hits = self.questions.hits(encode) if self.questions else ()
        if self._deciding or MASKED not in self.label_free:
            return DevelopmentScores(ranks, similarity, None, hits)
        asked = self.label_free.get(SECTIONS, self.label_free[MASKED])
        queries = asked.queries["dev"][:_AGREEMENT_QUERIES]
        return DevelopmentScores(ranks, similarity, asked.cosines(encode)(queries), hits)

    @property
    def weights(self) -> dict[str, float]:
        """Of the sets in the mean that ranks models."""
        return self._means[self.basis]

    def merit(self, marks: DevelopmentScores) -> float:
        return marks.mean(self.weights)

    def score(self, encode: Encode) -> float:
        """The merit alone, at less cost than `mark`."""
        ranks = {name: self._retrieval[name].by_query(encode, "dev") for name in self.weights}
        return self.merit(DevelopmentScores(ranks, {}))

    def compare(
        self, new: DevelopmentScores, old: DevelopmentScores, confidence: float
    ) -> tuple[Comparison, ...]:
        """The means first, and then each set."""
        retrieval = self._means | {name: {name: 1.0} for name in self._retrieval}
        similarity = {SIMILARITY: list(self.similarity), **{n: [n] for n in self.similarity}}
        found = [
            Comparison(
                label,
                new.mean(sets),
                old.mean(sets),
                *self._bounds(sets, new, old, confidence, label in self._means),
            )
            for label, sets in retrieval.items()
            if sets
        ] + [
            Comparison(label, *(fmean(marks.similarity[n] for n in names) for marks in (new, old)))
            for label, names in similarity.items()
            if names
        ]
        return in_order([*found, *self.on_questions(new, old, confidence)])

    def on_questions(
        self, new: DevelopmentScores, old: DevelopmentScores, confidence: float
    ) -> list[Comparison]:
        """Empty without judged questions."""
        if self.questions is None:
            return []
        return [by_questions(*self.questions.scores(new.hits, old.hits), confidence)]

    def _bounds(
        self,
        weights: Mapping[str, float],
        new: DevelopmentScores,
        old: DevelopmentScores,
        confidence: float,
        decides: bool,
    ) -> tuple[float | None, float | None]:
        """The wider of two intervals: drawing reports, which a few cannot do well, and queries."""
        gains = {name: weights[name] * (new.ranks[name] - old.ranks[name]) for name in weights}
        together, count = gains.keys() <= JUDGES.keys(), sum(map(len, gains.values()))
        fewest = FEWEST_TO_DECIDE if decides else _FEWEST_QUERIES
        if (min(map(len, gains.values())) if together else count) < fewest:
            return None, None
        parts = [(gain, list(self._retrieval[n].queries["dev"])) for n, gain in gains.items()]
        if together:  # they ask the same sentences, so they are drawn together
            pooled = np.concatenate([gain * count / len(gain) for gain, _ in parts])
            parts = [(pooled, [query for _, queries in parts for query in queries])]
        rng, by_report, by_query = np.random.default_rng(0), [], []
        for gain, queries in parts:
            by_report.append(resampled_means(gain, [q.report or q.text for q in queries], rng))
            by_query.append(resampled_means(gain, [q.text for q in queries], rng))
        tail = (1 - confidence) / 2
        low, high = np.quantile(np.sum([by_report, by_query], axis=1), [tail, 1 - tail], axis=1)
        return float(low.min()), float(high.max())


def by_questions(new: Floats, old: Floats, confidence: float) -> Comparison:
    found = Comparison(QUESTIONS, float(new.mean()), float(old.mean()), questions=float(len(new)))
    if np.count_nonzero(~np.isclose(new, old)) < FEWEST_DIFFERING:
        return found
    error = (new - old).std(ddof=1) / np.sqrt(len(new))
    half = float(stdtrit(len(new) - 1, (1 + confidence) / 2) * error)
    return replace(found, low=found.gain - half, high=found.gain + half)


def _can_guard(task: Retrieval) -> bool:
    return len(task.queries["dev"]) >= FEWEST_TO_DECIDE


def embedding_fault(model: Embedder) -> str | None:
    """What is wrong with the model's vectors, if anything."""
    vectors = model.encode(_PROBES)
    if vectors.shape != (len(_PROBES), model.dimension) or not np.isfinite(vectors).all():
        return "it does not give a finite vector for each text"
    if np.array_equal(vectors[0], vectors[1]):
        return "it gives different texts the same vector"
    return None
