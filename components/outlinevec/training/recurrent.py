"""Trains the papers' networks."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from outlinevec.corpus.examples import PreparedCorpus
from outlinevec.models.families import NETWORKS
from outlinevec.models.inputs import best_device, to_device
from outlinevec.models.network import Network
from outlinevec.models.recurrent import RecurrentEmbedder
from outlinevec.models.settings import Architecture
from outlinevec.models.targets import SampledSoftmax
from outlinevec.training.batches import held_out_rows, training_rows
from outlinevec.training.held_out import held_out_loss
from outlinevec.training.settings import RecurrentSettings, Schedule

# Both optimisers begin by moving every weight the whole learning rate, whatever its gradient.
_WARM_UP_STEPS = 10


def new_network(key: str, corpus: PreparedCorpus, settings: RecurrentSettings) -> Network[Any]:
    shape = Architecture(
        key=key,
        vocabulary_size=len(corpus.vocabulary),
        word_size=corpus.word_vectors.shape[1],
        hidden_size=settings.hidden_size,
        max_words=corpus.max_words,
        cell=settings.cell,
        dropout=settings.dropout,
        kinds=corpus.kinds,
        max_governors=settings.max_governors,
        oov_positions=corpus.texts.oov_map.shape[1] // 2,
    )
    network = NETWORKS[key](shape)
    network.start_from(corpus)
    network.words.requires_grad_(not settings.freeze_words)
    return network


class RecurrentLearner:
    def __init__(
        self,
        key: str,
        corpus: PreparedCorpus,
        settings: RecurrentSettings,
        schedule: Schedule,
        seed: int,
    ) -> None:
        torch.manual_seed(seed)
        self.key, self._corpus, self._settings, self._seed = key, corpus, settings, seed
        self.network = network = new_network(key, corpus, settings).to(best_device()).train()
        self.module: nn.Module = network
        self._optimizer, self._clipped = _optimizer(network, settings)
        self._softmax = None
        if 0 < (samples := settings.softmax_samples) < network.classes:
            self._softmax = SampledSoftmax(corpus.word_counts, network.classes, samples)
        self._batches = training_rows(len(corpus.examples["train"]), settings.batch_size, seed)
        self._dev_rows = held_out_rows(len(corpus.examples["dev"]), schedule.dev_targets)

    def step(self, step: int) -> Tensor:
        rng = np.random.default_rng([self._seed, 1, step])
        draw = self._corpus.draw("train", next(self._batches))
        batch = self.network.collate(draw, rng, self._softmax)
        objective: Tensor = self.network(to_device(batch, self.network.device)).objective
        rate = self._settings.learning_rate * min(1, step / _WARM_UP_STEPS)
        self._optimizer.param_groups[0]["lr"] = rate
        self._optimizer.zero_grad()
        objective.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(self._clipped, self._settings.clip_norm)
        with torch.sparse.check_sparse_tensor_invariants(False):  # type: ignore[no-untyped-call]
            self._optimizer.step()
        return objective

    def dev_loss(self) -> float:
        return held_out_loss(self.network, self._corpus, "dev", self._dev_rows).vocabulary_words

    def embedder(self) -> RecurrentEmbedder:
        return RecurrentEmbedder(self.network, self._corpus.vocabulary)


def _optimizer(
    network: Network[Any], settings: RecurrentSettings
) -> tuple[torch.optim.Optimizer, list[nn.Parameter]]:
    """The optimiser, and the parameters whose gradients are clipped: all but the look-up tables."""
    tables = [module for module in network.modules() if isinstance(module, nn.Embedding)]
    parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
    clipped = [p for p in parameters if all(p is not table.weight for table in tables)]
    if settings.optimizer == "adam":
        return torch.optim.Adam(parameters, settings.learning_rate, fused=True), clipped
    # A step touches few rows of a table, and Adagrad leaves the others exactly as they are.
    for table in tables:
        table.sparse = network.device.type == "cpu"
    return torch.optim.Adagrad(parameters, settings.learning_rate), clipped
