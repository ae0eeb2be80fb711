"""Batches of pairs, and the loss that has each sentence pick its governor from the batch's."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from scipy.sparse import csr_array
from torch import Tensor

from outlinevec.corpus.examples import Ints
from outlinevec.corpus.pairs import Edges
from outlinevec.errors import OutlinevecError


@dataclass(frozen=True)
class PairBatch:
    sentences: Ints
    distractors: Ints  # for each sentence an unrelated one to read with it, or -1
    governors: Ints  # distinct
    answers: Ints  # each sentence's place in `governors`
    also_right: NDArray[np.bool_]  # (sentences, governors): its other governors


class PairSampler:
    """Draws pairs in proportion to their weights."""

    def __init__(self, edges: Edges, split: str) -> None:
        if not len(edges):
            raise OutlinevecError(
                f"the corpus is too small: its {split} documents give no (sentence, governor) "
                "pairs; add documents, or weigh more `kinds` in params.yaml"
            )
        self._edges = edges
        self._cumulative = np.cumsum(edges.weights / edges.weights.sum())
        self._governs = csr_array((np.ones(len(edges), bool), (edges.sentences, edges.governors)))

    def draw(self, size: int, distractors: float, rng: np.random.Generator) -> PairBatch:
        edges = self._edges
        rows = np.searchsorted(self._cumulative, rng.random(size)).clip(max=len(edges) - 1)
        sentences = edges.sentences[rows]
        governors, answers = np.unique(edges.governors[rows], return_inverse=True)
        also_right = self._governs[sentences][:, governors].toarray()
        also_right[np.arange(size), answers] = False
        # A report's sentence says several things at once, where reference text says one.
        others = np.where(rng.random(size) < distractors, rng.choice(edges.sentences, size), -1)
        return PairBatch(sentences, others, governors, answers, also_right)


def pair_loss(vectors: Tensor, batch: PairBatch, scale: float) -> Tensor:
    """`vectors` has the sentences' rows and then the governors'. No true governor is a negative."""
    sentences, governors = F.normalize(vectors.float(), dim=1).tensor_split([len(batch.sentences)])
    masked = torch.from_numpy(batch.also_right).to(vectors.device)
    logits = (scale * sentences @ governors.T).masked_fill(masked, -torch.inf)
    return F.cross_entropy(logits, torch.from_numpy(batch.answers).to(vectors.device))
