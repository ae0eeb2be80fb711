"""Trains the papers' networks."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from outlinevec.corpus.recurrent.examples import PreparedCorpus
from outlinevec.errors import OutlinevecError
from outlinevec.models.families import build_network
from outlinevec.models.recurrent.cuda_graphs import Graphs
from outlinevec.models.recurrent.embedder import RecurrentEmbedder
from outlinevec.models.recurrent.held_out import held_out_loss
from outlinevec.models.recurrent.inputs import Layout, each_tensor, to_device
from outlinevec.models.recurrent.network import Network
from outlinevec.models.recurrent.settings import Architecture, RecurrentSettings
from outlinevec.models.recurrent.targets import Batching, SampledSoftmax
from outlinevec.training import processes
from outlinevec.training.batches import Prefetcher, held_out_rows, training_rows
from outlinevec.training.devices import best_device, has_bf16
from outlinevec.training.optimizers import RowAdagrad, TableAdam
from outlinevec.training.settings import Schedule

# Both optimisers begin by moving every weight the whole learning rate, whatever its gradient.
WARM_UP_STEPS = 10
# On a CPU, a narrower network's products gain less from bfloat16 than their conversion costs.
_NARROWEST_MIXED = 128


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
    network = build_network(shape)
    network.start_from(corpus)
    network.words.requires_grad_(not settings.freeze_words)
    return network


def learning(network: Network[Any]) -> list[nn.Parameter]:
    return [parameter for parameter in network.parameters() if parameter.requires_grad]


def clipped(network: Network[Any]) -> list[nn.Parameter]:
    """The parameters whose gradients are clipped: all but the look-up tables."""
    tables = [module for module in network.modules() if isinstance(module, nn.Embedding)]
    return [p for p in learning(network) if all(p is not table.weight for table in tables)]


class RecurrentLearner:
    """A step depends only on the seed, its number and the weights, so any step can be resumed."""

    def __init__(
        self,
        key: str,
        corpus: PreparedCorpus,
        settings: RecurrentSettings,
        schedule: Schedule,
        seed: int,
    ) -> None:
        if min(settings.batch_size, len(corpus.examples["train"])) < processes.size():
            raise OutlinevecError(
                f"{key}: a batch has fewer examples than there are processes; "
                f"raise models.{key}.batch_size in params.yaml"
            )
        torch.manual_seed(seed)
        self.key, self._corpus, self._settings, self._seed = key, corpus, settings, seed
        self.network = network = new_network(key, corpus, settings).to(best_device()).train()
        self.module: nn.Module = network
        self._dev_rows = held_out_rows(len(corpus.examples["dev"]), schedule.dev_targets)
        self._clipped = clipped(network)
        on_gpu = network.device.type == "cuda"
        wide = on_gpu or settings.hidden_size >= _NARROWEST_MIXED
        if settings.mixed_precision and wide and has_bf16(network.device):
            network.train_in(torch.bfloat16)
        softmax = None
        if sampled := 0 < settings.softmax_samples < len(corpus.vocabulary):
            softmax = SampledSoftmax(corpus.word_counts, network.classes, settings.softmax_samples)
        make = partial(_batch, network, corpus, settings, seed, softmax)
        # On a CPU a second thread would only take its time from the first.
        self.batches = Prefetcher(make, ahead=on_gpu)

        if not on_gpu:  # a step touches few rows of a table
            network.words.table.sparse = True
            network.softmax.weight.sparse = network.softmax.bias.sparse = sampled
        self.optimizer: torch.optim.Optimizer
        if settings.optimizer == "adam":
            self.optimizer = TableAdam(learning(network))
        elif on_gpu:
            self.optimizer = torch.optim.Adagrad(learning(network), foreach=True)
        else:
            self.optimizer = RowAdagrad(learning(network), settings.learning_rate)

        self._backward: Callable[[Any], Tensor]
        if processes.size() > 1:
            self._backward = partial(_backward, DistributedDataParallel(network))
        elif on_gpu and settings.cuda_graphs:
            self._backward = Graphs(learning(network), lambda batch: network(batch).objective)
        else:
            self._backward = partial(_backward, network)

    def step(self, step: int) -> Tensor:
        if self._settings.dropout:
            entropy = np.random.SeedSequence([self._seed, step, processes.rank()])
            torch.manual_seed(int(entropy.generate_state(1)[0]))
        objective = self._backward(to_device(self.batches(step), self.network.device))
        nn.utils.clip_grad_norm_(self._clipped, self._settings.clip_norm)
        rate = self._settings.learning_rate * min(1, step / WARM_UP_STEPS)
        self.optimizer.param_groups[0]["lr"] = rate
        with self.network.updating():
            self.optimizer.step()
        return objective

    def dev_loss(self) -> float:
        return held_out_loss(self.network, self._corpus, "dev", self._dev_rows).vocabulary_words

    def embedder(self) -> RecurrentEmbedder:
        return RecurrentEmbedder(self.network, self._corpus.vocabulary)


def _batch(
    network: Network[Any],
    corpus: PreparedCorpus,
    settings: RecurrentSettings,
    seed: int,
    softmax: SampledSoftmax | None,
    step: int,
) -> Any:
    rows = training_rows(len(corpus.examples["train"]), settings.batch_size, seed, step)
    device, mixed = network.device, network.softmax.training_dtype is not None
    how = Batching(
        np.random.default_rng([seed, 1, step]),
        softmax,
        Layout(0 if device.type == "cpu" else corpus.max_words + 2, few_shapes=mixed),
        slice(processes.rank(), None, processes.size()),
    )
    batch = network.collate(corpus.draw("train", rows), how)
    if device.type != "cuda":
        return batch
    with torch.cuda.device(device):  # a new thread starts on the first GPU
        return each_tensor(batch, Tensor.pin_memory)


def _backward(network: nn.Module, batch: Any) -> Tensor:
    network.zero_grad()
    objective: Tensor = network(batch).objective
    # DDP averages the processes' gradients, and their objectives are parts of one sum.
    (objective * processes.size()).backward()  # type: ignore[no-untyped-call]
    return processes.summed(objective.detach().clone())
