"""Labelled sentence pairs, and what the tasks on them share."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outlinevec.corpus.overlap import HeldOutText
from outlinevec.evaluation.task import HELD_OUT, Encode
from outlinevec.models.embedder import Vectors

Floats = NDArray[np.floating[Any]]

_STRENGTHS = (0.001, 0.01, 0.1, 1.0)  # the probe's C, chosen on the development pairs


@dataclass(frozen=True)
class Pair:
    a: str
    b: str
    label: float


@dataclass(frozen=True)
class PairTask:
    pairs: Mapping[str, list[Pair]]  # by split: train, dev and test

    def held_out(self) -> HeldOutText:
        return HeldOutText([text for s in HELD_OUT for p in self.pairs[s] for text in (p.a, p.b)])

    def labels(self, split: str) -> Floats:
        return np.array([pair.label for pair in self.pairs[split]])

    def vectors(self, encode: Encode, split: str) -> tuple[Vectors, Vectors]:
        return encode([p.a for p in self.pairs[split]]), encode([p.b for p in self.pairs[split]])

    def tfidf_cosines(self) -> dict[str, Floats]:
        """Cosines of TF-IDF vectors, with the weights fitted on the task's sentences."""
        from sklearn.feature_extraction.text import TfidfVectorizer

        texts = {text for pairs in self.pairs.values() for p in pairs for text in (p.a, p.b)}
        weigh = TfidfVectorizer().fit(sorted(texts)).transform
        return {
            split: np.asarray(
                weigh([p.a for p in pairs]).multiply(weigh([p.b for p in pairs])).sum(axis=1)
            ).ravel()
            for split, pairs in self.pairs.items()
        }


def fit_probe(
    features: Floats, classes: NDArray[Any], weights: Floats | None, merit: Callable[[Any], float]
) -> Any:
    """Logistic regression on standardised features, at the strength with the most `merit`."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    with warnings.catch_warnings():
        # The cap on iterations is part of the protocol, and the same for every model.
        warnings.simplefilter("ignore", ConvergenceWarning)
        probes = [
            make_pipeline(StandardScaler(), LogisticRegression(C=strength, max_iter=200)).fit(
                features, classes, logisticregression__sample_weight=weights
            )
            for strength in _STRENGTHS
        ]
    return max(probes, key=merit)
