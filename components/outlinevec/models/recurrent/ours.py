"""Lee and Park's model: a sentence is generated from the sentences that govern it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from outlinevec.corpus.recurrent.examples import Draw
from outlinevec.models.recurrent.inputs import Context, context, indices
from outlinevec.models.recurrent.layers import Decoder
from outlinevec.models.recurrent.network import Losses, Network
from outlinevec.models.recurrent.oov import soft_labels
from outlinevec.models.recurrent.settings import Architecture
from outlinevec.models.recurrent.targets import Batching, Target, target


class Batch(NamedTuple):
    governors: Context
    kinds: Tensor  # (examples, K)
    oov_cases: Tensor  # (examples, K, 3), the paper's d
    target: Target


class Ours(Network[Batch]):
    def __init__(self, shape: Architecture) -> None:
        kinds, hidden = len(shape.kinds), shape.hidden_size
        self.oov_variables = kinds * 2 * shape.oov_positions
        super().__init__(shape)
        self.gate = nn.Linear(3, 1)  # U and g
        self.u = nn.Parameter(torch.ones(kinds, hidden))
        self.a = nn.Parameter(torch.zeros(kinds, hidden))
        self.b = nn.Parameter(torch.zeros(hidden))
        # Every kind starts alike, so that the norms after training can be compared.
        self.W = nn.Parameter(0.25 * torch.eye(hidden).repeat(kinds, 1, 1))
        self.decoder = Decoder(shape)

    def initial_state(self, h: Tensor, kinds: Tensor, d: Tensor, present: Tensor) -> Tensor:
        """Equation 1: h_0 = Σ_i W_k (λ_i (u_k h_i + a_k) + (1 − λ_i) h_i + b)."""
        gate = torch.sigmoid(self.gate(d))  # λ: (examples, K, 1)
        u, a = F.embedding(kinds, self.u), F.embedding(kinds, self.a)
        mixed = gate * (u * h + a) + (1 - gate) * h + self.b  # (examples, K, hidden)
        # Governors of one kind share W_k, so they are summed before it is applied.
        # No batched product is used: where a side is 1, CUDA's needs Triton and a C compiler.
        sums = mixed.new_zeros(len(h), len(self.W), h.shape[2])  # (examples, kinds, hidden)
        sums = sums.scatter_add(1, kinds[..., None].expand_as(mixed), mixed * present[..., None])
        return F.linear(sums.flatten(1), self.W.transpose(0, 1).flatten(1))

    @contextmanager
    def updating(self) -> Iterator[None]:
        """W takes 1/√hidden of the optimiser's step.

        Adagrad and Adam move each entry by about the learning rate, and nothing bounds h_0. A whole
        step would move it by more than a state's range, and the encoder would learn to say less.
        """
        before = self.W.detach().clone()
        yield
        self.W.detach().lerp_(before, 1 - self.shape.hidden_size**-0.5)

    def forward(self, batch: Batch) -> Losses:
        h = self.encoder.of_context(self.words, batch.governors)
        h_0 = self.initial_state(h, batch.kinds, batch.oov_cases, batch.governors.present)
        states = self.decoder(self.words, batch.target.inputs, initial_state=h_0)
        objective, losses = self.softmax(states, batch.target)
        return Losses(objective, losses, batch.target.in_vocabulary)

    def collate(self, draw: Draw, how: Batching) -> Batch:
        corpus, shape = draw.corpus, self.shape
        drawn = draw.governors(shape.kinds, shape.max_governors, how.rng)
        texts, kinds = (part[how.part] for part in drawn)
        label_oov = partial(soft_labels, corpus.texts.oov_map[texts], kinds, shape.vocabulary_size)
        return Batch(
            context(corpus, texts, how.layout),
            indices(kinds.clip(min=0)),
            torch.from_numpy(corpus.texts.oov_cases[texts].astype(np.float32)),
            target(corpus, draw.targets, how, label_oov),
        )
