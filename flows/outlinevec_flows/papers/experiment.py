"""What a paper's models share: the corpus, the benchmarks, and one budget."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from outlinevec.corpus.examples import PreparedCorpus
from outlinevec.errors import OutlinevecError
from outlinevec.evaluation.benchmarks import load_benchmarks
from outlinevec.models.network import Network
from outlinevec.models.recurrent import RecurrentEmbedder
from outlinevec.storage import read_json, remove_drafts
from outlinevec.training import loop
from outlinevec.training.checkpoints import Checkpoint
from outlinevec.training.recurrent import RecurrentLearner
from outlinevec.training.settings import RecurrentSettings
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.versioning.fingerprints import digest, training_inputs

log = logging.getLogger(__name__)

UNTRAINED = "untrained encoder"


@dataclass(frozen=True)
class Changes:
    """What replaces the values in params.yaml."""

    steps: int | None
    width: int | None
    checks: int | None


class Experiment:
    def __init__(
        self, workspace: Workspace, params: Params, paper: str, family: str, changes: Changes
    ) -> None:
        if family not in params.train:
            raise OutlinevecError(
                f"{workspace.params}: the {paper} paper takes its settings from train.{family}; "
                "add that, or choose the other with --paper"
            )
        self.workspace, self.params, self._paper, self._family = workspace, params, paper, family
        self.corpus = PreparedCorpus.open(workspace.prepared)
        self.summary = read_json(workspace.prepared / "prepared.json")
        self.benchmarks = load_benchmarks(workspace.benchmarks, params.benchmarks)
        settings: RecurrentSettings = params.models[family]
        given = params.train[family]
        self.settings = replace(settings, hidden_size=changes.width or settings.hidden_size)
        self.schedule = replace(
            given.schedule,
            steps=changes.steps or given.steps,
            checks=changes.checks or given.checks,
        )

    def checkpoint(self, key: str) -> Checkpoint:
        terms = (key, self.settings, self.schedule, self.params.seed)
        return Checkpoint(
            self.workspace.state / "checkpoints" / f"{self._paper}-paper-{key}.safetensors",
            digest(training_inputs(self.workspace, key), *terms),
            self.params.train[self._family].checkpoint_seconds,
        )

    def _learner(self, key: str) -> RecurrentLearner:
        return RecurrentLearner(key, self.corpus, self.settings, self.schedule, self.params.seed)

    def untrained(self) -> Network[Any]:
        return self._learner(self._family).network

    def train(
        self, key: str, at_check: Callable[[Network[Any], int], None] | None = None
    ) -> tuple[Network[Any], loop.Trained]:
        """The network has the weights with the lowest development loss."""

        def on_check(check: loop.Check) -> None:
            log.info("%s: step %d: development loss %.3f", key, check.step, check.dev_loss)
            if at_check is not None:
                at_check(learner.network, check.step)
                learner.network.train()

        remove_drafts((checkpoint := self.checkpoint(key)).path)
        with loop.within_memory(key):
            learner = self._learner(key)
            return learner.network, loop.train(learner, self.schedule, on_check, checkpoint)

    def embedder(self, network: Network[Any]) -> RecurrentEmbedder:
        return RecurrentEmbedder(network, self.corpus.vocabulary)

    def conditions(self) -> str:
        documents, targets = (self.summary[name]["train"] for name in ("documents", "targets"))
        settings, steps = self.settings, self.schedule.steps
        sources = ", ".join(source.name for source in self.params.sources)
        smoke = " The sample is a smoke test, and measures nothing." * self.params.smoke_test
        return (
            f"Corpus: {sources}; {documents:,} training documents with {targets:,} targets, after "
            f"{self.summary['dropped_documents']['near-copy']:,} near-copies were removed. Each "
            f"model: {steps:,} steps of {settings.batch_size} "
            f"({steps * settings.batch_size / targets:.1f} epochs), {settings.optimizer} at "
            f"{settings.learning_rate:g}, dropout {settings.dropout:g}, {settings.cell} width "
            f"{settings.hidden_size}, {self.summary['vocabulary']:,} words of size "
            f"{self.corpus.word_vectors.shape[1]}, seed {self.params.seed}. Brackets hold 95% "
            "bootstrap intervals over test examples, not over seeds. The untrained encoder has the "
            f"CBOW vectors and random recurrent weights.{smoke}"
        )

    def absent(self, *names: str) -> list[str]:
        skipped = self.benchmarks.skipped
        return [
            f"Skipped {name}: {skipped.get(name, 'it is not among `benchmarks` in params.yaml')}."
            for name in names
            if name not in self.benchmarks.tasks
        ]
