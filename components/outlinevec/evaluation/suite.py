"""Every task at once: for a model, for the baselines, and on development data for the gate."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from outlinevec.corpus.pairs import Pairs
from outlinevec.corpus.recurrent.examples import PreparedCorpus, has_arrays
from outlinevec.evaluation.benchmarks import Benchmarks
from outlinevec.evaluation.encoders import cached, cached_base
from outlinevec.evaluation.label_free import (
    LINKS,
    MASKED,
    SECTIONS,
    link_retrieval,
    section_retrieval,
)
from outlinevec.evaluation.results import FUSED, UNIGRAM, Results
from outlinevec.evaluation.retrieval import Retrieval
from outlinevec.evaluation.target_loss import target_loss, unigram_loss
from outlinevec.evaluation.task import HELD_OUT, Task
from outlinevec.models.bases import BaseModel
from outlinevec.models.embedder import Embedder
from outlinevec.models.recurrent.embedder import RecurrentEmbedder
from outlinevec.models.vector_cache import VectorCache


@dataclass(frozen=True)
class Suite:
    prepared: Path
    pairs: Path
    benchmarks: Benchmarks
    loss_targets: int
    vectors: VectorCache

    @cached_property
    def open_pairs(self) -> Pairs:
        return Pairs.open(self.pairs)

    @cached_property
    def tasks(self) -> list[tuple[str, Task]]:
        tasks = list(self.benchmarks.tasks.items())
        for split in HELD_OUT:
            label_free = {
                MASKED: section_retrieval(self.prepared, split, mask=True),
                SECTIONS: section_retrieval(self.prepared, split),
                LINKS: link_retrieval(self.open_pairs, split),
            }
            tasks += [(name, task) for name, task in label_free.items() if task.queries[split]]
        return tasks

    def evaluate(self, model: Embedder, model_hash: str) -> Results:
        results = Results(skipped=dict(self.benchmarks.skipped))
        if isinstance(model, RecurrentEmbedder):
            corpus = PreparedCorpus.open(self.prepared)
            results.add(model.key, "loss", target_loss(model.network, corpus, self.loss_targets))
        encode = cached(self.vectors, model_hash, lambda: model)
        for name, task in self.tasks:
            results.add(model.key, name, task.score(encode) | task.probe(encode))
        return results

    def baselines(self, bases: Sequence[BaseModel], others: Sequence[BaseModel]) -> Results:
        """Pretrained models are scored by cosine alone: the probes would double their cost.

        Where there are benchmarks, `others` are scored only on those, whose vectors stay cached
        as the corpus changes. The first model is also fused with BM25.
        """
        results = Results(skipped=dict(self.benchmarks.skipped))
        fixed = list(self.benchmarks.tasks.items()) or self.tasks
        first = next(iter([*bases, *others]), None)
        for models, tasks in ((bases, self.tasks), (others, fixed)):
            for base in models:
                encode = cached_base(self.vectors, base)
                for name, task in tasks:
                    results.add(base.label, name, task.score(encode))
                    if base == first and isinstance(task, Retrieval):
                        results.add(FUSED, name, task.score_fused(encode))
        for name, task in self.tasks:
            for baseline, scores in task.baselines().items():
                results.add(baseline, name, scores)
        if has_arrays(self.prepared):
            corpus = PreparedCorpus.open(self.prepared)
            results.add(UNIGRAM, "loss", unigram_loss(corpus, self.loss_targets))
        return results
