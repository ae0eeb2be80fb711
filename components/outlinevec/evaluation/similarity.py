"""Graded similarity (SICK, STS-B): by cosine, and by Tai et al.'s probe."""

from typing import Any

import numpy as np

from outlinevec.evaluation.pairs import Floats, PairTask, fit_probe
from outlinevec.evaluation.task import HELD_OUT, Encode, Scores
from outlinevec.models.embedder import unit


class Similarity(PairTask):
    def score(self, encode: Encode) -> Scores:
        vectors = {split: self.vectors(encode, split) for split in HELD_OUT}
        cosines = {split: (unit(u) * unit(v)).sum(axis=1) for split, (u, v) in vectors.items()}
        return self._correlate("cosine", cosines)

    def probe(self, encode: Encode) -> Scores:
        return self._correlate("probe", self.probed(encode)) if "train" in self.pairs else {}

    def probed(self, encode: Encode) -> dict[str, Floats]:
        """The probe's predictions for the held-out pairs."""
        vectors = {split: self.vectors(encode, split) for split in self.pairs}
        features = {split: np.hstack([u * v, np.abs(u - v)]) for split, (u, v) in vectors.items()}

        def predict(probe: Any, split: str) -> Floats:
            return np.asarray(probe.predict_proba(features[split]) @ probe.classes_)

        rows, classes, weights = soft_targets(self.labels("train"))
        probe = fit_probe(
            features["train"][rows],
            classes,
            weights,
            lambda probe: pearson(predict(probe, "dev"), self.labels("dev")),
        )
        return {split: predict(probe, split) for split in HELD_OUT}

    def baselines(self) -> dict[str, Scores]:
        return {"tf-idf": self._correlate("cosine", self.tfidf_cosines())}

    def _correlate(self, method: str, predictions: dict[str, Floats]) -> Scores:
        return {
            (split, f"{method}_{measure.__name__}"): measure(predictions[split], self.labels(split))
            for split in HELD_OUT
            for measure in (pearson, spearman)
        }


def soft_targets(scores: Floats) -> tuple[Any, Any, Floats]:
    """Share each score between the whole numbers around it: (rows, classes, weights)."""
    floor = np.floor(scores)
    rows = np.tile(np.arange(len(scores)), 2)
    classes = np.concatenate([floor, floor + 1]).astype(int)
    weights = np.concatenate([1 - (scores - floor), scores - floor])
    return rows[weights > 0], classes[weights > 0], weights[weights > 0]


def pearson(predicted: Floats, gold: Floats) -> float:
    """A constant prediction tells nothing, and scores 0."""
    if np.ptp(predicted) == 0 or np.ptp(gold) == 0:
        return 0.0
    return float(np.corrcoef(predicted, gold)[0, 1])


def spearman(predicted: Floats, gold: Floats) -> float:
    from scipy.stats import rankdata

    return pearson(rankdata(predicted), rankdata(gold))
