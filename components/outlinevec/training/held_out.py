"""Loss on held-out targets, always with the full softmax."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from outlinevec.corpus.examples import Ints, PreparedCorpus
from outlinevec.corpus.splits import Split
from outlinevec.models.inputs import to_device
from outlinevec.models.network import Network

_BATCH = 64


@dataclass(frozen=True)
class HeldOutLoss:
    """Nats per token. Only `vocabulary_words` compares families, which label OOV words apart."""

    all_words: float
    vocabulary_words: float


@torch.no_grad()
def held_out_loss(
    network: Network[Any],
    corpus: PreparedCorpus,
    split: Split,
    rows: Ints,
    contexts: Ints | None = None,
) -> HeldOutLoss:
    """`contexts` gives each of `rows` another example's governors and previous sentences."""
    contexts = rows if contexts is None else contexts
    was_training = network.training
    network.eval()
    rng = np.random.default_rng(0)
    losses, known = [], []
    for start in range(0, len(rows), _BATCH):
        draw = corpus.draw(split, rows[start : start + _BATCH], contexts[start : start + _BATCH])
        result = network(to_device(network.collate(draw, rng, None), network.device))
        losses.append(result.target)
        known.append(result.in_vocabulary)
    network.train(was_training)
    loss = torch.cat(losses).double()
    return HeldOutLoss(loss.mean().item(), loss[torch.cat(known)].mean().item())
