"""Paraphrase detection (MRPC): logistic regression on [u, v, |u − v|, u ⊙ v]."""

import numpy as np

from outlinevec.evaluation.pairs import Floats, PairTask, fit_probe
from outlinevec.evaluation.task import HELD_OUT, Encode, Scores


class Paraphrase(PairTask):
    def score(self, encode: Encode) -> Scores:
        return {}

    def probe(self, encode: Encode) -> Scores:
        return self._judge(self.probed(encode))

    def probed(self, encode: Encode) -> dict[str, Floats]:
        """The probe's answers for the held-out pairs."""
        vectors = {split: self.vectors(encode, split) for split in self.pairs}
        return self._classify(
            {split: np.hstack([u, v, np.abs(u - v), u * v]) for split, (u, v) in vectors.items()}
        )

    def baselines(self) -> dict[str, Scores]:
        majority = float(self.labels("train").mean() >= 0.5)
        cosines = {split: values[:, None] for split, values in self.tfidf_cosines().items()}
        return {
            "tf-idf": self._judge(self._classify(cosines)),
            "majority": self._judge({s: np.full(len(self.pairs[s]), majority) for s in HELD_OUT}),
        }

    def _classify(self, features: dict[str, Floats]) -> dict[str, Floats]:
        probe = fit_probe(
            features["train"],
            self.labels("train"),
            None,
            lambda probe: probe.score(features["dev"], self.labels("dev")),
        )
        return {split: probe.predict(features[split]) for split in HELD_OUT}

    def _judge(self, answers: dict[str, Floats]) -> Scores:
        from sklearn.metrics import accuracy_score, f1_score

        return {
            (split, name): float(measure(self.labels(split), answers[split]))
            for split in HELD_OUT
            for name, measure in (("accuracy", accuracy_score), ("f1", f1_score))
        }
