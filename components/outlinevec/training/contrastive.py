"""Batches of pairs, and the loss that has each sentence pick its governor from the batch's."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from scipy.sparse import csr_array
from torch import Tensor

from outlinevec.corpus.pair_kinds import CURATED, KINDS, Kind
from outlinevec.corpus.pairs import Edges
from outlinevec.corpus.recurrent.examples import Ints
from outlinevec.errors import OutlinevecError

# If a sentence never stood in its passage, the model would learn that shared words mean nothing.
_LEFT_IN = 0.1


@dataclass(frozen=True)
class PairBatch:
    sentences: Ints
    kinds: Ints
    distractors: Ints  # for each sentence an unrelated one to read with it, or -1
    governors: Ints
    without: Ints  # for each governor the text that is taken out of it, or -1
    answers: Ints  # each sentence's place in `governors`
    also_right: NDArray[np.bool_]  # (sentences, governors): those that are no negatives


class PairSampler:
    """Draws pairs in proportion to their weights."""

    def __init__(self, edges: Edges, split: str) -> None:
        if not len(edges):
            raise OutlinevecError(
                f"the corpus is too small: it gives no (sentence, governor) pairs for {split}; "
                "add documents, or weigh more `kinds` in params.yaml"
            )
        self._edges = edges
        self._cumulative = np.cumsum(edges.weights / edges.weights.sum())
        self._governs = csr_array((np.ones(len(edges), bool), (edges.sentences, edges.wholes)))

    def draw(self, size: int, distractors: float, rng: np.random.Generator) -> PairBatch:
        edges = self._edges
        rows = np.searchsorted(self._cumulative, rng.random(size)).clip(max=len(edges) - 1)
        sentences, in_passage = edges.sentences[rows], edges.in_passage[rows]
        taken = np.where(edges.within[rows] & (rng.random(size) >= _LEFT_IN), sentences, -1)
        forms = np.stack([edges.governors[rows], taken, in_passage, edges.wholes[rows]])
        distinct, answers = np.unique(forms, axis=1, return_inverse=True)
        governors, without, passages, wholes = distinct
        also_right = self._governs[sentences][:, wholes].toarray()
        # A sentence fits the page that it links to and its own passage, so the two do not compete.
        also_right |= in_passage[:, None] != passages
        also_right[np.arange(size), answers] = False
        # A report's sentence says several things at once, where reference text says one.
        curated = np.isin(edges.kinds[rows], list(map(KINDS.index, CURATED)))
        mixed = curated & (rng.random(size) < distractors)
        unrelated = rng.choice(sentences[curated].tolist() or [-1], size)
        others = np.where(mixed, unrelated, -1)
        return PairBatch(
            sentences, edges.kinds[rows], others, governors, without, answers, also_right
        )


def pair_loss(
    vectors: Tensor, batch: PairBatch, scale: float, boosts: Mapping[Kind, float] | None = None
) -> Tensor:
    """`vectors` has the sentences' rows and then the governors'. No true governor is a negative."""
    sentences, governors = F.normalize(vectors.float(), dim=1).tensor_split([len(batch.sentences)])
    masked = torch.from_numpy(batch.also_right).to(vectors.device)
    logits = (scale * sentences @ governors.T).masked_fill(masked, -torch.inf)
    answers = torch.from_numpy(batch.answers).to(vectors.device)
    factors = np.array([(boosts or {}).get(kind, 1) for kind in KINDS], np.float32)[batch.kinds]
    weights = torch.from_numpy(factors / max(1, factors.sum())).to(vectors.device)
    return F.cross_entropy(logits, answers, reduction="none") @ weights
