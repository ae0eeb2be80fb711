"""The loss that `ours` gives a sentence when a candidate's name takes a reference's place."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch

from outlinevec.coreference.discourse import Discourse
from outlinevec.coreference.trials import Trial, Writer, Written
from outlinevec.errors import OutlinevecError
from outlinevec.models.embedder import Embedder
from outlinevec.models.recurrent.embedder import RecurrentEmbedder
from outlinevec.models.recurrent.inputs import to_device
from outlinevec.models.recurrent.ours import Batch, Ours
from outlinevec.models.recurrent.targets import Batching
from outlinevec.progress import counted

_BATCH = 128


class Cost(NamedTuple):
    """`mean` is the loss of training, in nats per token. The others are those of one word.

    `word` is the cost of the slot's first word. For a name it takes the sum of the chances of all
    the variables that stand for it, where the loss of training charges it for having several.
    `any_name` is the cost of having some OOV variable there, whichever it is.
    """

    mean: float
    word: float
    any_name: float


class Scorer:
    def __init__(self, model: Embedder) -> None:
        if not isinstance(model, RecurrentEmbedder) or not isinstance(model.network, Ours):
            raise OutlinevecError(
                f"coreference needs the loss of an `ours` model, and this one is `{model.key}`; "
                "name `ours`, or a folder such as models/ours"
            )
        self._network, self._vocabulary = model.network, model.vocabulary
        self._remembered = lru_cache(1)(self._costs)  # two methods ask for the same trials

    def losses(self, discourse: Discourse, trials: Sequence[Trial]) -> list[float]:
        """Nats per token, for each trial."""
        return [cost.mean for cost in self.costs(discourse, trials)]

    def costs(self, discourse: Discourse, trials: Sequence[Trial]) -> list[Cost]:
        return self._remembered(discourse, tuple(trials))

    @torch.inference_mode()
    def _costs(self, discourse: Discourse, trials: tuple[Trial, ...]) -> list[Cost]:
        network, starts = self._network, range(0, len(trials), _BATCH)
        writer, costs = Writer(discourse, network.shape, self._vocabulary), list[Cost]()
        how = Batching(np.random.default_rng(0))  # which only orders the governors of a sum
        for start in counted(starts, len(starts), "batches of candidates"):
            written = [writer.write(*trial) for trial in trials[start : start + _BATCH]]
            draw = writer.corpus(written).draw("test", np.arange(len(written)))
            costs += self._of_batch(to_device(network.collate(draw, how), network.device), written)
        return costs

    def _of_batch(self, batch: Batch, written: Sequence[Written]) -> Iterator[Cost]:
        network, (tokens, classes, _) = self._network, batch.target.labels
        h = network.encoder.of_context(network.words, batch.governors)
        h_0 = network.initial_state(h, batch.kinds, batch.oov_cases, batch.governors.present)
        states = network.decoder(network.words, batch.target.inputs, initial_state=h_0)
        losses = network.softmax(states, batch.target)[1].cpu().numpy()
        ends = np.cumsum([len(one.target) + 1 for one in written]).tolist()
        starts = [0, *ends[:-1]]
        slots = [start + one.slot.start for start, one in zip(starts, written, strict=True)]
        logits = states[slots] @ network.softmax.weight.weight.T + network.softmax.bias.weight.T
        rows = zip(starts, slots, ends, logits.log_softmax(dim=1), strict=True)
        for start, slot, end, chances in rows:
            word = -chances[classes[tokens == slot]].logsumexp(dim=0)
            any_name = -chances[network.shape.vocabulary_size :].logsumexp(dim=0)
            yield Cost(float(losses[start:end].mean()), float(word), float(any_name))
