"""The loop that trains every family."""

import logging
import math
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING, Protocol

import torch
from torch import Tensor, nn

from outlinevec.errors import OutlinevecError
from outlinevec.progress import counted
from outlinevec.training import processes
from outlinevec.training.checkpoints import Checkpoint, Saved
from outlinevec.training.settings import Schedule

if TYPE_CHECKING:
    from outlinevec.models.embedder import Embedder

log = logging.getLogger(__name__)

# Reading a loss makes the host wait for a GPU, so it is looked at only this often.
_STEPS_BETWEEN_READS = 50


class Diverged(OutlinevecError):
    """The loss is no longer a number."""


class OutOfMemory(OutlinevecError):
    """The model or a batch does not fit the device."""


@contextmanager
def within_memory(key: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # torch's CPU allocator raises a plain RuntimeError.
        told = isinstance(error, MemoryError | torch.OutOfMemoryError)
        if not told and "can't allocate memory" not in str(error):
            raise
        raise OutOfMemory(
            f"{key}: out of memory; lower its batch size or its width under models.{key} in "
            "params.yaml"
        ) from error


class Learner(Protocol):
    """A model in training, with its data and its optimiser."""

    key: str
    module: nn.Module

    @property
    def optimizer(self) -> torch.optim.Optimizer | None: ...

    def step(self, step: int) -> Tensor:
        """Learn from the batch of this step, which counts from 1, and return its loss.

        The result depends only on the seed, `step`, `module` and `optimizer`.
        """

    def dev_loss(self) -> float: ...

    def embedder(self) -> "Embedder": ...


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
    learner: Learner,
    schedule: Schedule,
    on_check: Callable[[Check], None] = lambda check: None,
    checkpoint: Checkpoint | None = None,
    more_checks: Collection[int] = (),
) -> Trained:
    """`on_check` is called before a check is saved, so after a kill it may see one again."""
    check_at = {-(-n * schedule.steps // schedule.checks) for n in range(1, schedule.checks + 1)}
    check_at.update(more_checks)

    def require_finite(loss: float, step: int) -> None:
        if not math.isfinite(loss):
            raise Diverged(
                f"{learner.key}: the loss became NaN or infinite by step {step}; "
                f"lower models.{learner.key}.learning_rate in params.yaml"
            )

    done, curve, losses, best = _resumed(learner, checkpoint)
    unread: list[Tensor] = []
    saved_at = time.monotonic()
    for step in counted(range(done + 1, schedule.steps + 1), schedule.steps - done, "steps"):
        unread.append(learner.step(step).detach())
        saving = (
            checkpoint is not None
            and processes.rank() == 0
            and (step == schedule.steps or time.monotonic() - saved_at >= checkpoint.every_seconds)
        )
        if saving or step in check_at or step % _STEPS_BETWEEN_READS == 0:
            losses += torch.stack(unread).tolist()
            unread.clear()
            require_finite(losses[-1], step)
        if step in check_at:
            check = Check(step, sum(losses) / len(losses), learner.dev_loss())
            require_finite(check.train_loss + check.dev_loss, step)
            if all(check.dev_loss < earlier.dev_loss for earlier in curve):
                best = {name: value.clone() for name, value in learner.module.state_dict().items()}
            curve.append(check)
            on_check(check)
            losses.clear()
        if saving and checkpoint is not None:
            progress = {"step": step, "curve": list(map(astuple, curve)), "losses": losses}
            checkpoint.save(learner.module, learner.optimizer, Saved(progress, best))
            saved_at = time.monotonic()

    learner.module.load_state_dict(best)
    return Trained(curve, min(curve, key=lambda check: check.dev_loss))


def _resumed(
    learner: Learner, checkpoint: Checkpoint | None
) -> tuple[int, list[Check], list[float], dict[str, Tensor]]:
    """The steps done, the checks, the losses since the last one, and the best weights."""
    saved = checkpoint.restore(learner.module, learner.optimizer) if checkpoint else None
    done = saved.progress["step"] if saved else 0
    if not processes.agree(done):
        raise OutlinevecError(
            f"{learner.key}: the processes found different checkpoints; give every host the same "
            "workspace folder"
        )
    if saved is None:
        return 0, [], [], {}
    log.info("resuming after step %d", done)
    curve = [Check(*fields) for fields in saved.progress["curve"]]
    return done, curve, saved.progress["losses"], saved.best
