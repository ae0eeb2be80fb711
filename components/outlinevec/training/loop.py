"""The loop that trains every family."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn

from outlinevec.corpus.examples import PreparedCorpus
from outlinevec.errors import OutlinevecError
from outlinevec.models.embedder import best_device
from outlinevec.models.families import FAMILIES
from outlinevec.models.inputs import to_device
from outlinevec.models.network import Network
from outlinevec.models.settings import Architecture
from outlinevec.models.targets import SampledSoftmax
from outlinevec.training.batches import held_out_rows, training_rows
from outlinevec.training.held_out import held_out_loss
from outlinevec.training.settings import Hyperparameters, Schedule

# Reading a loss makes the host wait for a GPU, so it is looked at only this often.
_STEPS_BETWEEN_READS = 20
# Both optimisers begin by moving every weight the whole learning rate, whatever its gradient.
_WARM_UP_STEPS = 10


class Diverged(OutlinevecError):
    """The loss is no longer a number."""


@dataclass(frozen=True)
class Check:
    """`train_loss` is the objective since the last check; `dev_loss` is on vocabulary words."""

    step: int
    train_loss: float
    dev_loss: float


@dataclass(frozen=True)
class Trained:
    """The network has the weights of `best`, the check with the lowest development loss."""

    network: Network[Any]
    curve: list[Check]
    best: Check


def new_network(key: str, corpus: PreparedCorpus, settings: Hyperparameters) -> Network[Any]:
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
    network = FAMILIES[key](shape)
    network.start_from(corpus)
    network.words.requires_grad_(not settings.freeze_words)
    return network


def train(
    key: str,
    corpus: PreparedCorpus,
    settings: Hyperparameters,
    schedule: Schedule,
    seed: int,
    on_check: Callable[[Check], None] = lambda check: None,
) -> Trained:
    torch.manual_seed(seed)
    device = best_device()
    network = new_network(key, corpus, settings).to(device).train()
    optimizer, clipped = _optimizer(network, settings)
    softmax = None
    if 0 < settings.softmax_samples < network.classes:
        softmax = SampledSoftmax(corpus.word_counts, network.classes, settings.softmax_samples)
    batches = training_rows(len(corpus.examples["train"]), settings.batch_size, seed)
    dev_rows = held_out_rows(len(corpus.examples["dev"]), schedule.dev_targets)
    check_at = {-(-n * schedule.steps // schedule.checks) for n in range(1, schedule.checks + 1)}

    def require_finite(loss: float, step: int) -> None:
        if not math.isfinite(loss):
            raise Diverged(
                f"{key}: the loss became NaN or infinite by step {step} at learning rate "
                f"{settings.learning_rate:g}; lower models.{key}.learning_rate in params.yaml"
            )

    curve: list[Check] = []
    best_weights: dict[str, torch.Tensor] = {}
    total, since = torch.zeros((), device=device), 0
    for step in range(1, schedule.steps + 1):
        rng = np.random.default_rng([seed, 1, step])
        batch = network.collate(corpus.draw("train", next(batches)), rng, softmax)
        objective = network(to_device(batch, device)).objective
        optimizer.param_groups[0]["lr"] = settings.learning_rate * min(1, step / _WARM_UP_STEPS)
        optimizer.zero_grad()
        objective.backward()
        nn.utils.clip_grad_norm_(clipped, settings.clip_norm)
        with torch.sparse.check_sparse_tensor_invariants(False):  # type: ignore[no-untyped-call]
            optimizer.step()
        total, since = total + objective.detach(), since + 1

        if step % _STEPS_BETWEEN_READS == 0:
            require_finite(total.item(), step)
        if step in check_at:
            dev_loss = held_out_loss(network, corpus, "dev", dev_rows).vocabulary_words
            check = Check(step, total.item() / since, dev_loss)
            require_finite(check.train_loss + check.dev_loss, step)
            if all(dev_loss < earlier.dev_loss for earlier in curve):
                best_weights = {name: value.clone() for name, value in network.state_dict().items()}
            curve.append(check)
            on_check(check)
            total, since = torch.zeros_like(total), 0

    network.load_state_dict(best_weights)
    return Trained(network.eval(), curve, min(curve, key=lambda check: check.dev_loss))


def _optimizer(
    network: Network[Any], settings: Hyperparameters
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
