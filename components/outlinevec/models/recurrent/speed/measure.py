"""Times each variant of the training step, in turns, so that a busy moment falls on all alike."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import median
from typing import Any

import torch

from outlinevec.corpus.recurrent.examples import PreparedCorpus
from outlinevec.models.recurrent.held_out import held_out_loss
from outlinevec.models.recurrent.learner import RecurrentLearner
from outlinevec.models.recurrent.settings import RecurrentSettings
from outlinevec.models.recurrent.speed.plain import PlainLearner
from outlinevec.training.batches import held_out_rows
from outlinevec.training.devices import best_device
from outlinevec.training.operations import operations_per_step
from outlinevec.training.settings import Schedule

_TURNS = 3
_DEV_TARGETS = 1000
_GIVE_UP = 10  # times the plain steps
_VARIANTS: dict[str, dict[str, Any]] = {
    "exact-fp32": {"softmax_samples": 0, "mixed_precision": False},
    "exact": {"softmax_samples": 0},
    "sampled-fp32": {"mixed_precision": False},
    "sampled": {},
    "graphed": {"cuda_graphs": True},
}


@dataclass(frozen=True)
class Speed:
    """`peak_share` is the variant's own products over the machine's rate for their type."""

    targets_per_second: float
    operations: float  # in a step
    peak_share: float
    waiting_share: float | None


@dataclass(frozen=True)
class Race:
    """`steps` is None if `sampled` never reached `loss`."""

    loss: float
    plain_seconds: float
    steps: int | None
    seconds: float


def paper_settings(key: str, width: int, batch_size: int) -> RecurrentSettings:
    if key.startswith("ours"):
        return RecurrentSettings(width, "adagrad", 0.03, batch_size)
    return RecurrentSettings(width, "adam", 5e-4, batch_size)


class _Runner:
    def __init__(self, learner: PlainLearner | RecurrentLearner) -> None:
        self.learner, self.steps = learner, 0

    def step(self) -> None:
        self.steps += 1
        self.learner.step(self.steps)

    @property
    def dtype(self) -> torch.dtype:
        return self.learner.network.softmax.training_dtype or torch.float32

    def waited(self) -> float:
        return self.learner.batches.waited if isinstance(self.learner, RecurrentLearner) else 0


def _runner(variant: str, key: str, corpus: PreparedCorpus, given: RecurrentSettings) -> _Runner:
    if variant == "plain":
        return _Runner(PlainLearner(key, corpus, given, 0))
    settings = replace(given, **_VARIANTS[variant])
    return _Runner(RecurrentLearner(key, corpus, settings, Schedule(1), 0))


def _seconds(action: Callable[[], object], times: int) -> float:
    def now() -> float:
        if best_device().type == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter()

    start = now()
    for _ in range(times):
        action()
    return now() - start


def peak_rate(dtype: torch.dtype) -> float:
    """Floating-point operations a second in a large square product."""
    size = 8192 if best_device().type == "cuda" else 1536
    square = torch.ones(size, size, dtype=dtype, device=best_device())
    return 2 * size**3 / min(_seconds(lambda: square @ square, 1) for _ in range(8))


def measure_speed(
    key: str, corpus: PreparedCorpus, settings: RecurrentSettings, seconds: float
) -> dict[str, Speed]:
    """Each variant is timed for about `seconds`, with its batching and its optimiser."""
    on_gpu = best_device().type == "cuda"
    fp32 = _runner("sampled", key, corpus, settings).dtype == torch.float32
    variants = [name for name in _VARIANTS if not (fp32 and name.endswith("fp32"))]
    variants = ["plain", *(name for name in variants if on_gpu or name != "graphed")]
    runners = {variant: _runner(variant, key, corpus, settings) for variant in variants}
    counted = {"plain": 1, "exact": 3, "sampled": 8}
    operations = {n: operations_per_step(runners[n].learner.step, s) for n, s in counted.items()}
    lengths = {}
    for name, runner in runners.items():
        # cuDNN's plans, the graphs' capture, and a CPU's bfloat16 kernels for the usual shapes
        compiled = seconds > 0 and runner.dtype != torch.float32
        _seconds(runner.step, 200 if on_gpu else 40 if compiled else 1)
        lengths[name] = max(1, round(seconds / _TURNS / _seconds(runner.step, 1)))
    waited = {name: runner.waited() for name, runner in runners.items()}
    turns = [{n: _seconds(r.step, lengths[n]) for n, r in runners.items()} for _ in range(_TURNS)]
    peaks = {dtype: peak_rate(dtype) for dtype in {runner.dtype for runner in runners.values()}}
    batch = min(settings.batch_size, len(corpus.examples["train"]))
    speeds = {}
    for name, runner in runners.items():
        rate = lengths[name] / median(turn[name] for turn in turns)
        waiting = (runner.waited() - waited[name]) / sum(turn[name] for turn in turns)
        own = operations.get(name.removesuffix("-fp32"), operations["sampled"])
        share = rate * own / peaks[runner.dtype]
        speeds[name] = Speed(batch * rate, own, share, None if name == "plain" else waiting)
    return speeds


def race(key: str, corpus: PreparedCorpus, settings: RecurrentSettings, steps: int) -> Race:
    """How long `sampled` takes to reach the held-out full-softmax loss of `steps` plain steps."""
    rows = held_out_rows(len(corpus.examples["dev"]), _DEV_TARGETS)

    def loss(runner: _Runner) -> float:
        return held_out_loss(runner.learner.network, corpus, "dev", rows).vocabulary_words

    plain, sampled = (_runner(name, key, corpus, settings) for name in ("plain", "sampled"))
    plain_seconds = _seconds(plain.step, steps)
    goal, seconds = loss(plain), 0.0
    while sampled.steps < _GIVE_UP * steps:
        seconds += _seconds(sampled.step, max(1, steps // 10))
        if loss(sampled) <= goal:
            return Race(goal, plain_seconds, sampled.steps, seconds)
    return Race(goal, plain_seconds, None, seconds)


def speed_table(speeds: dict[str, Speed]) -> str:
    lines = [f"{'':13}{'targets/s':>10}{'× plain':>9}{'GFLOP':>8}{'of peak':>9}{'waiting':>9}"]
    for name, speed in speeds.items():
        rate = speed.targets_per_second
        ratio = rate / speeds["plain"].targets_per_second
        waiting = "" if speed.waiting_share is None else f"{speed.waiting_share:.1%}"
        work = f"{speed.operations / 1e9:8.1f}{speed.peak_share:9.0%}"
        lines.append(f"{name:13}{rate:10.0f}{ratio:9.1f}{work}{waiting:>9}")
    return "\n".join(lines)


def race_line(result: Race) -> str:
    goal = f"plain reached a held-out loss of {result.loss:.3f} in {result.plain_seconds:.1f} s"
    if result.steps is None:
        return f"{goal}; sampled had not after {result.seconds:.1f} s"
    share = result.seconds / result.plain_seconds
    return f"{goal}; sampled in {result.seconds:.1f} s ({result.steps} steps), {share:.2f} of that"
