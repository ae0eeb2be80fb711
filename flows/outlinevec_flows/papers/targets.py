"""Held-out targets, and means over their tokens with intervals."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from outlinevec.corpus.recurrent.examples import Ints, PreparedCorpus
from outlinevec.corpus.splits import Split
from outlinevec.corpus.vocabulary import END
from outlinevec.evaluation.pairs import Floats
from outlinevec.models.recurrent.held_out import held_out_loss
from outlinevec.models.recurrent.network import Network
from outlinevec.training.batches import held_out_rows
from outlinevec_flows.papers.figures import with_interval

Mask = NDArray[np.bool_]

# Targets of one document are alike, so the bootstrap draws runs of neighbours, not single ones.
_RUNS = 200


@dataclass(frozen=True)
class Targets:
    corpus: PreparedCorpus
    split: Split
    rows: Ints

    @classmethod
    def sample(cls, corpus: PreparedCorpus, most: int) -> Self:
        split: Split = "test" if len(corpus.examples["test"]) else "dev"
        return cls(corpus, split, held_out_rows(len(corpus.examples[split]), most))

    @cached_property
    def _sentences(self) -> list[Ints]:
        texts = self.corpus.examples[self.split].targets[self.rows]
        return [np.append(row[row >= 0], END) for row in self.corpus.texts.padded(texts)]

    @cached_property
    def words(self) -> Ints:
        """Every token, in the order of `losses`."""
        return np.concatenate(self._sentences)

    @cached_property
    def target_of(self) -> Ints:
        return np.repeat(np.arange(len(self.rows)), list(map(len, self._sentences)))

    @cached_property
    def known(self) -> Mask:
        return self.words < len(self.corpus.vocabulary)

    @cached_property
    def in_a_governor(self) -> Mask:
        examples, found = self.corpus.examples[self.split], []
        for row, words in zip(self.rows, self._sentences, strict=True):
            texts = examples.governor_texts[slice(*examples.governor_offsets[row : row + 2])]
            found.append(np.isin(words, self.corpus.texts.padded(texts)))
        return np.concatenate(found)

    def losses(self, network: Network[Any], withheld: str | None = None) -> Floats:
        return held_out_loss(network, self.corpus, self.split, self.rows, withheld=withheld).tokens

    def losses_in_wrong_contexts(self, network: Network[Any]) -> Floats:
        others = np.random.default_rng(0).permutation(self.rows)
        return held_out_loss(network, self.corpus, self.split, self.rows, others).tokens

    def sums(self, values: Any, among: Mask) -> Floats:
        """For each run of targets."""
        run = self.target_of * min(_RUNS, len(self.rows)) // len(self.rows)
        return np.bincount(run, values * among).astype(float)

    def mean(self, values: Any, among: Mask, form: str = ".3f") -> str:
        return ratio(self.sums(values, among), self.sums(1, among), form)

    def saving(self, losses: Floats, other: Floats, among: Mask) -> str:
        """The share of `other` by which `losses` is less."""
        return ratio(self.sums(other - losses, among), self.sums(other, among), ".1%")


def ratio(above: Floats, below: Floats, form: str = ".3f") -> str:
    """Of two sums, or nothing if there is nothing to divide by."""
    counted = np.flatnonzero(below)
    if not len(counted):
        return ""
    above, below = above[counted], below[counted]
    return with_interval(lambda at: above[at].sum() / below[at].sum(), len(below), form)
