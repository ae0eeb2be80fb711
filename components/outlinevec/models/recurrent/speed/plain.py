"""The papers' models written plainly: padded, with the full softmax, dense gradients and stock
torch modules. The benchmark's baseline, and what the tests hold the fast path to.

It borrows a network's parameters, and its equations for h_0 and c, which have no fast form.
"""

from functools import partial, singledispatch
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from outlinevec.corpus.recurrent.examples import Draw, Ints, PreparedCorpus
from outlinevec.models.recurrent.cse import Cse
from outlinevec.models.recurrent.inputs import framed
from outlinevec.models.recurrent.learner import WARM_UP_STEPS, clipped, learning, new_network
from outlinevec.models.recurrent.network import Network
from outlinevec.models.recurrent.oov import soft_labels
from outlinevec.models.recurrent.ours import Ours
from outlinevec.models.recurrent.settings import RecurrentSettings
from outlinevec.models.recurrent.skip_thought import SkipThought
from outlinevec.models.recurrent.targets import OovLabeller, teacher_forced
from outlinevec.training.batches import training_rows
from outlinevec.training.devices import best_device


def _tokens(corpus: PreparedCorpus, texts: Ints) -> Ints:
    """(texts, max_words), whatever the lengths."""
    found = np.where(texts[:, None] >= 0, corpus.texts.padded(texts.clip(min=0)), -1)
    return np.pad(found, ((0, 0), (0, corpus.max_words - found.shape[1])), constant_values=-1)


def _on(network: Network[Any], values: Any) -> Tensor:
    return torch.tensor(values, device=network.device)


def _encode(network: Network[Any], cell: nn.Module, corpus: PreparedCorpus, texts: Ints) -> Tensor:
    words, lengths = framed(_tokens(corpus, texts.ravel()), len(corpus.vocabulary))
    states: Tensor = cell(network.words(_on(network, words.T)))[0]
    return states[lengths - 1, np.arange(len(lengths))].view(*texts.shape, -1)


def _decode(
    network: Network[Any],
    cell: nn.Module,
    corpus: PreparedCorpus,
    texts: Ints,
    label_oov: OovLabeller | None = None,
    **context: Tensor,
) -> tuple[Tensor, int]:
    """The summed loss, and the number of tokens."""
    words, lengths, _, labels = teacher_forced(
        _tokens(corpus, texts), len(corpus.vocabulary), label_oov
    )
    inputs = network.words(_on(network, words[:, :-1].T))  # (steps, examples, word_size)
    state: Any = None
    if "h_0" in context:
        state = context["h_0"][None].contiguous()
        state = (state, state) if isinstance(cell, nn.LSTM) else state
    if "first" in context:
        inputs = torch.cat([context["first"][None], inputs[1:]])
    if "condition" in context:
        inputs = torch.cat([inputs, context["condition"].expand(len(inputs), -1, -1)], dim=2)
    softmax = network.softmax
    logits = F.linear(cell(inputs, state)[0], softmax.weight.weight, softmax.bias.weight[:, 0])
    example, step = np.nonzero(np.arange(len(inputs)) < lengths[:, None])
    log_p = logits.log_softmax(dim=2)[step[labels.tokens], example[labels.tokens], labels.classes]
    weights = _on(network, labels.weights * (texts[example[labels.tokens]] >= 0))
    return -(log_p * weights).sum(), int(lengths[texts >= 0].sum())


@singledispatch
def plain_loss(network: Network[Any], draw: Draw, rng: np.random.Generator) -> Tensor:
    """The objective, in nats per token."""
    raise NotImplementedError(f"{network.shape.key} has no plain form")


@plain_loss.register
def _ours(network: Ours, draw: Draw, rng: np.random.Generator) -> Tensor:
    corpus, shape = draw.corpus, network.shape
    most = shape.max_governors if len(shape.kinds) > 1 else 1
    texts, kinds = (x[:, :most] for x in draw.governors(shape.kinds, shape.max_governors, rng))
    h = _encode(network, network.encoder.cell, corpus, texts)
    d = _on(network, corpus.texts.oov_cases[texts]).to(h.dtype)
    h_0 = network.initial_state(h, _on(network, kinds.clip(min=0)), d, _on(network, texts >= 0))
    oov = partial(soft_labels, corpus.texts.oov_map[texts], kinds, shape.vocabulary_size)
    loss, tokens = _decode(network, network.decoder.cell, corpus, draw.targets, oov, h_0=h_0)
    return loss / tokens


@plain_loss.register
def _cse(network: Cse, draw: Draw, rng: np.random.Generator) -> Tensor:
    corpus, texts = draw.corpus, draw.previous[:, : 1 + network.k]
    current = _encode(network, network.encoder.cell, corpus, texts[:, :1])
    previous = _encode(network, network.previous_encoder.cell, corpus, texts[:, 1:])
    c = network.context_vector(torch.cat([current, previous], dim=1), _on(network, texts >= 0))
    first = network.as_word(c)
    loss, tokens = _decode(network, network.decoder.cell, corpus, draw.targets, first=first)
    return loss / tokens


@plain_loss.register
def _skip_thought(network: SkipThought, draw: Draw, rng: np.random.Generator) -> Tensor:
    corpus, earlier = draw.corpus, draw.previous[:, 1]
    h = _encode(network, network.encoder.cell, corpus, draw.previous[:, 0])
    following, n = _decode(network, network.next_decoder.cell, corpus, draw.targets, condition=h)
    preceding, m = _decode(network, network.previous_decoder.cell, corpus, earlier, condition=h)
    return (following + preceding) / (n + m)


class PlainLearner:
    """Starts as `RecurrentLearner` does, and sees the same batches."""

    def __init__(
        self, key: str, corpus: PreparedCorpus, settings: RecurrentSettings, seed: int
    ) -> None:
        torch.manual_seed(seed)
        self._corpus, self._settings, self._seed = corpus, settings, seed
        self.network = new_network(key, corpus, settings).to(best_device()).train()
        optimizer = torch.optim.Adam if settings.optimizer == "adam" else torch.optim.Adagrad
        self._optimizer = optimizer(learning(self.network))

    def step(self, step: int) -> Tensor:
        corpus, settings = self._corpus, self._settings
        rows = training_rows(len(corpus.examples["train"]), settings.batch_size, self._seed, step)
        rng = np.random.default_rng([self._seed, 1, step])
        loss = plain_loss(self.network, corpus.draw("train", rows), rng)
        self._optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(clipped(self.network), settings.clip_norm)
        rate = settings.learning_rate * min(1, step / WARM_UP_STEPS)
        self._optimizer.param_groups[0]["lr"] = rate
        with self.network.updating():
            self._optimizer.step()
        return loss.detach()
