"""Every task at once: for a model, for the baselines, and on development data for the gate."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from outlinevec.corpus.examples import PreparedCorpus
from outlinevec.evaluation.benchmarks import Benchmarks
from outlinevec.evaluation.results import Results
from outlinevec.evaluation.retrieval import Retrieval
from outlinevec.evaluation.sections import section_retrieval
from outlinevec.evaluation.target_loss import target_loss, unigram_loss
from outlinevec.evaluation.task import HELD_OUT, Encode, Task
from outlinevec.models.embedder import Embedder


@dataclass(frozen=True)
class Suite:
    prepared: Path
    benchmarks: Benchmarks
    loss_targets: int

    def _tasks(self) -> Iterator[tuple[str, Task]]:
        yield from self.benchmarks.tasks.items()
        for split in HELD_OUT:
            if (task := section_retrieval(self.prepared, split)).queries[split]:
                yield "sections", task

    def evaluate(self, model: Embedder) -> Results:
        results = Results(skipped=self.benchmarks.skipped)
        corpus = PreparedCorpus.open(self.prepared)
        results.add(model.key, "loss", target_loss(model.network, corpus, self.loss_targets))
        for name, task in self._tasks():
            results.add(model.key, name, task.score(model.encode))
        return results

    def baselines(self) -> Results:
        results = Results(skipped=self.benchmarks.skipped)
        corpus = PreparedCorpus.open(self.prepared)
        results.add("unigram", "loss", unigram_loss(corpus, self.loss_targets))
        for name, task in self._tasks():
            for baseline, scores in task.baselines().items():
                results.add(baseline, name, scores)
        return results

    def development_mrr(self, encode: Encode) -> dict[str, float]:
        """By retrieval task. Unlike loss, this compares models with different vocabularies."""
        return {
            name: task.only("dev").score(encode)["dev", "mrr"]
            for name, task in self._tasks()
            if isinstance(task, Retrieval) and task.queries.get("dev")
        }
