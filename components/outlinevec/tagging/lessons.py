"""What analysts' corrections have taught: a change to each logit of the catalog's tagger."""

from dataclasses import dataclass, field

import numpy as np

from outlinevec.models.embedder import Vectors
from outlinevec.tagging.evidence import Evidence, Weights, combined, report_cues, sigmoid
from outlinevec.tagging.words import Places, Vocabulary


def _nothing() -> Vectors:
    return np.zeros(0, np.float32)


@dataclass(frozen=True)
class Lessons:
    """It weighs only the catalog's terms, so it holds no word of a report."""

    corrections: list[str] = field(default_factory=list)  # their digests
    groups: Places = field(default_factory=lambda: np.zeros(0, np.intp))  # that were corrected
    of_vectors: Vectors = field(default_factory=_nothing)  # (width, groups)
    of_terms: Vectors = field(default_factory=_nothing)  # (terms, groups)
    sentence_bias: Vectors = field(default_factory=_nothing)  # (groups,)
    report_bias: Vectors = field(default_factory=_nothing)  # (groups,)
    report_weights: dict[str, float] = field(default_factory=dict)  # added to the fitted ones

    def sentence_logits(self, evidence: Evidence, vocabulary: Vocabulary) -> Vectors:
        logits, read = evidence.logits.copy(), evidence.seen.read
        if len(self.groups) and len(logits):
            by_terms = vocabulary.times(read.bags, self.of_terms)
            logits[:, self.groups] += read.vectors @ self.of_vectors + by_terms + self.sentence_bias
        return logits

    def report_chances(self, evidence: Evidence, by_sentence: Vectors, weights: Weights) -> Vectors:
        cues = report_cues(evidence, by_sentence)
        logits = combined(cues, weights.report) + combined(cues, self.report_weights)
        logits[self.groups] += self.report_bias
        return np.maximum(sigmoid(logits), evidence.least)
