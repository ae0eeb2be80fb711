"""The loop that trains every family."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor, nn

from outlinevec.errors import OutlinevecError
from outlinevec.models.embedder import Embedder
from outlinevec.training.settings import Schedule

# Reading a loss makes the host wait for a GPU, so it is looked at only this often.
_STEPS_BETWEEN_READS = 20


class Diverged(OutlinevecError):
    """The loss is no longer a number."""


class Learner(Protocol):
    """A model in training, with its data and its optimiser."""

    key: str
    module: nn.Module

    def step(self, step: int) -> Tensor:
        """Learn from the batch of this step, which counts from 1, and return its loss."""

    def dev_loss(self) -> float: ...

    def embedder(self) -> Embedder: ...


@dataclass(frozen=True)
class Check:
    """`train_loss` is the mean since the last check."""

    step: int
    train_loss: float
    dev_loss: float


@dataclass(frozen=True)
class Trained:
    """The learner is left with the weights of `best`, the check with the lowest `dev_loss`."""

    curve: list[Check]
    best: Check


def train(
    learner: Learner, schedule: Schedule, on_check: Callable[[Check], None] = lambda check: None
) -> Trained:
    check_at = {-(-n * schedule.steps // schedule.checks) for n in range(1, schedule.checks + 1)}

    def require_finite(loss: float, step: int) -> None:
        if not math.isfinite(loss):
            raise Diverged(
                f"{learner.key}: the loss became NaN or infinite by step {step}; "
                f"lower models.{learner.key}.learning_rate in params.yaml"
            )

    curve: list[Check] = []
    best: dict[str, Tensor] = {}
    losses: list[Tensor] = []
    for step in range(1, schedule.steps + 1):
        losses.append(learner.step(step).detach())
        if step % _STEPS_BETWEEN_READS == 0:
            require_finite(losses[-1].item(), step)
        if step in check_at:
            check = Check(step, torch.stack(losses).mean().item(), learner.dev_loss())
            require_finite(check.train_loss + check.dev_loss, step)
            if all(check.dev_loss < earlier.dev_loss for earlier in curve):
                best = {name: value.clone() for name, value in learner.module.state_dict().items()}
            curve.append(check)
            on_check(check)
            losses.clear()

    learner.module.load_state_dict(best)
    return Trained(curve, min(curve, key=lambda check: check.dev_loss))
