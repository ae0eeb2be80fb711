"""Context-based sentence embedding: the next sentence, from this one and the k before it."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from outlinevec.corpus.recurrent.examples import Draw
from outlinevec.models.recurrent.inputs import Context, Sentences, context
from outlinevec.models.recurrent.layers import Decoder, Encoder
from outlinevec.models.recurrent.network import Losses, Network
from outlinevec.models.recurrent.settings import Architecture
from outlinevec.models.recurrent.targets import Batching, Target, target


class Batch(NamedTuple):
    current: Context
    previous: Context
    target: Target


class Cse(Network[Batch]):
    """With no context c is the current sentence's state, which is what `embed` returns."""

    def __init__(self, shape: Architecture, k: int) -> None:
        super().__init__(shape)
        self.k = k
        hidden = shape.hidden_size
        self.previous_encoder = Encoder(shape)
        self.W = nn.Linear(hidden, hidden, bias=False)
        self.U = nn.Linear(hidden, hidden, bias=False)
        self.v = nn.Linear(hidden, 1, bias=False)
        # c takes a word's place. The paper gives both one size; other sizes need a map.
        same_size = hidden == shape.word_size
        self.as_word = nn.Identity() if same_size else nn.Linear(hidden, shape.word_size)
        self.decoder = Decoder(shape)

    def context_vector(self, h: Tensor, present: Tensor) -> Tensor:
        """Equations 5 and 6. `h` is (examples, 1 + k, hidden), the current sentence first."""
        scores = self.v(torch.tanh(self.W(h[:, :1]) + self.U(h)))  # (examples, 1 + k, 1)
        a = scores.masked_fill(~present[..., None], -torch.inf).softmax(dim=1)
        c: Tensor = (a * h).sum(dim=1)
        return c

    def embed_sequence(self, sentences: Sentences) -> Tensor:
        current, previous = self.embed(sentences), self.previous_encoder(self.words, sentences)
        steps = torch.arange(len(current), device=self.device)
        places = steps[:, None] - torch.arange(1 + self.k, device=self.device)
        h = torch.cat([current[:, None], previous[places[:, 1:].clamp(min=0)]], dim=1)
        return self.context_vector(h, places >= 0)

    def forward(self, batch: Batch) -> Losses:
        current = self.encoder.of_context(self.words, batch.current)
        previous = self.previous_encoder.of_context(self.words, batch.previous)
        present = torch.cat([batch.current.present, batch.previous.present], dim=1)
        c = self.context_vector(torch.cat([current, previous], dim=1), present)
        states = self.decoder(self.words, batch.target.inputs, first_input=self.as_word(c))
        objective, losses = self.softmax(states, batch.target)
        return Losses(objective, losses, batch.target.in_vocabulary)

    def collate(self, draw: Draw, how: Batching) -> Batch:
        before = draw.previous[how.part]
        return Batch(
            context(draw.corpus, before[:, :1], how.layout),
            context(draw.corpus, before[:, 1 : 1 + self.k], how.layout),
            target(draw.corpus, draw.targets, how),
        )
