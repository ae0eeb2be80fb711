"""Skip-Thought: a sentence's state conditions decoders for the sentences on either side of it."""

from typing import NamedTuple

from outlinevec.corpus.recurrent.examples import Draw
from outlinevec.models.recurrent.inputs import Context, context
from outlinevec.models.recurrent.layers import Decoder
from outlinevec.models.recurrent.network import Losses, Network
from outlinevec.models.recurrent.settings import Architecture
from outlinevec.models.recurrent.targets import Batching, Target, target, tokens_in


class Batch(NamedTuple):
    current: Context
    next: Target
    previous: Target


class SkipThought(Network[Batch]):
    def __init__(self, shape: Architecture) -> None:
        super().__init__(shape)
        # Appending h to each input adds a term C·h to every gate: Kiros et al.'s conditional GRU.
        self.next_decoder = Decoder(shape, condition_size=shape.hidden_size)
        self.previous_decoder = Decoder(shape, condition_size=shape.hidden_size)

    def forward(self, batch: Batch) -> Losses:
        h = self.encoder.of_context(self.words, batch.current)[:, 0]
        following = self.next_decoder(self.words, batch.next.inputs, condition=h)
        preceding = self.previous_decoder(self.words, batch.previous.inputs, condition=h)
        objective, losses = self.softmax(following, batch.next)
        objective = objective + self.softmax(preceding, batch.previous)[0]
        return Losses(objective, losses, batch.next.in_vocabulary)

    def collate(self, draw: Draw, how: Batching) -> Batch:
        corpus, earlier = draw.corpus, draw.previous[:, 1]
        tokens = tokens_in(corpus, draw.targets) + tokens_in(corpus, earlier)
        return Batch(
            context(corpus, draw.previous[how.part, :1], how.layout),
            target(corpus, draw.targets, how, among=tokens),
            target(corpus, earlier, how, among=tokens),
        )
