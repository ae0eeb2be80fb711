"""What a paper's models share: the corpus, the benchmarks, and one budget."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from outlinevec.corpus.recurrent.examples import PreparedCorpus
from outlinevec.errors import OutlinevecError
from outlinevec.evaluation.benchmarks import load_benchmarks
from outlinevec.models.recurrent.embedder import RecurrentEmbedder
from outlinevec.models.recurrent.learner import RecurrentLearner
from outlinevec.models.recurrent.network import Network
from outlinevec.models.recurrent.settings import RecurrentSettings
from outlinevec.storage import read_json, remove_drafts, write_json
from outlinevec.training import loop
from outlinevec.training.checkpoints import Checkpoint
from outlinevec.training.operations import operations_per_step
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.versioning.fingerprints import digest, fingerprint_file, training_inputs

log = logging.getLogger(__name__)

UNTRAINED = "untrained encoder"
BASELINE = "skip-thought"
_COUNTED_STEPS = 8


@dataclass(frozen=True)
class Changes:
    """What replaces the values in params.yaml. Each model takes its best of `rates`."""

    steps: int | None
    width: int | None
    checks: int | None
    rates: Sequence[float] = ()
    trial_steps: int = 400  # of the cheapest model


@dataclass(frozen=True)
class Paper:
    name: str
    keys: tuple[str, ...]
    family: str  # whose settings all its models get


@dataclass(frozen=True)
class Course:
    """One model's training. `network` has the weights with the lowest development loss."""

    network: Network[Any]
    trained: loop.Trained
    rate: float
    trials: dict[float, float]  # the development loss at each rate that was tried
    observed: dict[int, Any]  # by step


class Experiment:
    def __init__(self, workspace: Workspace, params: Params, paper: Paper, changes: Changes):
        if paper.family not in params.train:
            raise OutlinevecError(
                f"{workspace.params}: the {paper.name} paper takes its settings from "
                f"train.{paper.family}; add that, or choose the other with --paper"
            )
        self.workspace, self.params, self.paper, self.changes = workspace, params, paper, changes
        self.corpus = PreparedCorpus.open(workspace.prepared)
        self.summary = read_json(workspace.prepared / "prepared.json")
        self.benchmarks = load_benchmarks(workspace.benchmarks, params.benchmarks)
        settings: RecurrentSettings = params.models[paper.family]
        given = params.train[paper.family]
        self.settings = replace(settings, hidden_size=changes.width or settings.hidden_size)
        self.schedule = replace(
            given.schedule,
            steps=changes.steps or given.steps,
            checks=changes.checks or given.checks,
        )

    def _learner(self, key: str, **changes: Any) -> RecurrentLearner:
        settings = replace(self.settings, **changes)
        return RecurrentLearner(key, self.corpus, settings, self.schedule, self.params.seed)

    def untrained(self) -> Network[Any]:
        return self._learner(self.paper.family).network

    @cached_property
    def costs(self) -> dict[str, float]:
        """Floating-point operations in a step, without the padding that bfloat16 brings."""
        costs, steps = {}, min(_COUNTED_STEPS, self.schedule.steps)
        for key in self.paper.keys:
            with loop.within_memory(key):
                learner = self._learner(key, mixed_precision=False, cuda_graphs=False)
                costs[key] = operations_per_step(learner.step, steps)
        return costs

    def equal_steps(self, key: str, steps: int | None = None) -> int:
        """This model's steps that cost what the cheapest one's `steps`, or whole run, does."""
        share = min(self.costs.values()) / self.costs[key]
        return max(1, round((steps or self.schedule.steps) * share))

    def _file(self, key: str, ending: str) -> Path:
        return self.workspace.state / "checkpoints" / f"{self.paper.name}-paper-{key}{ending}"

    def _identity(self, key: str, *terms: object) -> str:
        shared = key, self.settings, self.params.seed
        return digest(training_inputs(self.workspace, key), *shared, *terms)

    def trials(self, key: str) -> dict[float, float]:
        """The development loss after a short training at each rate; infinite if it diverges."""
        schedule = replace(
            self.schedule, steps=self.equal_steps(key, self.changes.trial_steps), checks=1
        )
        identity = self._identity(key, schedule.steps, schedule.dev_targets)
        kept = _Kept(self._file(key, "-rates.json"), identity)
        for rate in (rate for rate in self.changes.rates if str(rate) not in kept.values):
            try:
                loss = loop.train(self._learner(key, learning_rate=rate), schedule).best.dev_loss
            except loop.Diverged:
                loss = math.inf
            log.info("%s: learning rate %g: development loss %.3f", key, rate, loss)
            kept.add(rate, str(loss))
        return {rate: float(kept.values[str(rate)]) for rate in self.changes.rates}

    def train(self, key: str, observe: Callable[[Network[Any], int], Any]) -> Course:
        """What `observe` gives at each check is kept, since earlier weights are not."""

        def on_check(check: loop.Check) -> None:
            log.info("%s: step %d: development loss %.3f", key, check.step, check.dev_loss)
            kept.add(check.step, observe(learner.network, check.step))
            learner.network.train()

        with loop.within_memory(key):
            trials, equal = self.trials(key), self.equal_steps(key)
            rate = min(trials, key=trials.__getitem__, default=self.settings.learning_rate)
            checkpoint = Checkpoint(
                self._file(key, ".safetensors"),
                self._identity(key, self.schedule, rate, equal),
                self.params.train[self.paper.family].checkpoint_seconds,
            )
            remove_drafts(checkpoint.path)
            scored_on = [self.workspace.benchmarks, fingerprint_file(self.workspace, "evaluate")]
            terms = self.params.benchmarks, self.params.evaluate.loss_targets, checkpoint.identity
            kept = _Kept(self._file(key, ".json"), digest(scored_on, *terms))
            if not kept.values:
                checkpoint.path.unlink(missing_ok=True)
            learner = self._learner(key, learning_rate=rate)
            trained = loop.train(learner, self.schedule, on_check, checkpoint, [equal])
        observed = {int(step): found for step, found in kept.values.items()}
        return Course(learner.network, trained, rate, trials, observed)

    def embedder(self, network: Network[Any]) -> RecurrentEmbedder:
        return RecurrentEmbedder(network, self.corpus.vocabulary)

    def absent(self, *names: str) -> list[str]:
        skipped = self.benchmarks.skipped
        return [
            f"Skipped {name}: {skipped.get(name, 'it is not among `benchmarks` in params.yaml')}."
            for name in names
            if name not in self.benchmarks.tasks
        ]


class _Kept:
    """Results in a file, which count only while what they came from is the same."""

    def __init__(self, path: Path, identity: str) -> None:
        self._path, self._identity = path, identity
        stored = read_json(path) if path.exists() else {}
        same = stored.get("identity") == identity
        self.values: dict[str, Any] = stored["values"] if same else {}

    def add(self, name: object, value: object) -> None:
        self.values[str(name)] = value
        write_json(self._path, {"identity": self._identity, "values": self.values})
