"""Skip-Thought: a sentence's state conditions decoders for the sentences on either side of it."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from outlinevec.corpus.examples import Draw
from outlinevec.models.inputs import Context, context, indices
from outlinevec.models.layers import Decoder
from outlinevec.models.network import Losses, Network
from outlinevec.models.settings import Architecture
from outlinevec.models.targets import SampledSoftmax, Target, target


class Batch(NamedTuple):
    current: Context
    next: Target
    previous: Target | None
    with_previous: Tensor  # the examples that `previous` is for


class SkipThought(Network[Batch]):
    def __init__(self, shape: Architecture) -> None:
        super().__init__(shape)
        # Appending h to each input adds a term C·h to every gate: Kiros et al.'s conditional GRU.
        self.next_decoder = Decoder(shape, condition_size=shape.hidden_size)
        self.previous_decoder = Decoder(shape, condition_size=shape.hidden_size)

    def forward(self, batch: Batch) -> Losses:
        h = self.encoder.of_context(self.words, batch.current)[:, 0]
        losses = self.softmax(self.next_decoder(self.words, batch.next, condition=h), batch.next)
        total, tokens = losses.sum(), len(losses)
        if batch.previous is not None:
            condition = h[batch.with_previous]
            states = self.previous_decoder(self.words, batch.previous, condition=condition)
            total, tokens = total + self.softmax(states, batch.previous).sum(), tokens + len(states)
        return Losses(total / tokens, losses, batch.next.in_vocabulary)

    def collate(
        self, draw: Draw, rng: np.random.Generator, softmax: SampledSoftmax | None
    ) -> Batch:
        corpus, earlier = draw.corpus, draw.previous[:, 1]
        rows = np.flatnonzero(earlier >= 0)
        return Batch(
            context(corpus, draw.previous[:, :1]),
            target(corpus, draw.targets, rng, softmax),
            target(corpus, earlier[rows], rng, softmax) if len(rows) else None,
            indices(rows),
        )
