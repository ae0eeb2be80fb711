"""Loss on held-out targets, always with the full softmax."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from outlinevec.corpus.recurrent.examples import Ints, PreparedCorpus
from outlinevec.corpus.splits import Split
from outlinevec.models.recurrent.inputs import to_device
from outlinevec.models.recurrent.network import Network
from outlinevec.models.recurrent.targets import Batching

_BATCH = 64


@dataclass(frozen=True)
class HeldOutLoss:
    """Nats for each token. `vocabulary_words` compares families, which label OOV words apart."""

    tokens: NDArray[np.float64]
    in_vocabulary: NDArray[np.bool_]

    @property
    def all_words(self) -> float:
        return float(self.tokens.mean())

    @property
    def vocabulary_words(self) -> float:
        return float(self.tokens[self.in_vocabulary].mean())


@torch.no_grad()
def held_out_loss(
    network: Network[Any],
    corpus: PreparedCorpus,
    split: Split,
    rows: Ints,
    contexts: Ints | None = None,
    *,
    withheld: str | None = None,
) -> HeldOutLoss:
    """`contexts` gives each of `rows` another example's governors and previous sentences.

    The network sees no governor of the kind `withheld`.
    """
    corpus = replace(corpus, kinds=tuple("" if k == withheld else k for k in corpus.kinds))
    contexts = rows if contexts is None else contexts
    was_training = network.training
    network.eval()
    rng = np.random.default_rng(0)
    losses, known = [], []
    for start in range(0, len(rows), _BATCH):
        draw = corpus.draw(split, rows[start : start + _BATCH], contexts[start : start + _BATCH])
        result = network(to_device(network.collate(draw, Batching(rng)), network.device))
        losses.append(result.target)
        known.append(result.in_vocabulary)
    network.train(was_training)
    return HeldOutLoss(torch.cat(losses).double().cpu().numpy(), torch.cat(known).cpu().numpy())
