"""Target-sentence loss in nats per token, on the same held-out targets for every model."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from outlinevec.corpus.recurrent.examples import Ints, PreparedCorpus
from outlinevec.corpus.splits import SPLITS, Split
from outlinevec.corpus.vocabulary import END, UNKNOWN
from outlinevec.evaluation.task import Scores
from outlinevec.models.recurrent.held_out import held_out_loss
from outlinevec.models.recurrent.network import Network
from outlinevec.training.batches import held_out_rows


def _samples(corpus: PreparedCorpus, most: int) -> Iterator[tuple[Split, Ints]]:
    for split in SPLITS[1:]:
        if examples := len(corpus.examples[split]):
            yield split, held_out_rows(examples, most)


def target_loss(network: Network[Any], corpus: PreparedCorpus, most: int) -> Scores:
    """`shuffled` is the loss on vocabulary words when the targets swap their contexts."""
    scores: Scores = {}
    for split, rows in _samples(corpus, most):
        loss = held_out_loss(network, corpus, split, rows)
        others = np.random.default_rng(0).permutation(rows)
        shuffled = held_out_loss(network, corpus, split, rows, others)
        scores[split, "all_words"] = loss.all_words
        scores[split, "vocabulary_words"] = loss.vocabulary_words
        scores[split, "shuffled"] = shuffled.vocabulary_words
    return scores


def unigram_loss(corpus: PreparedCorpus, most: int) -> Scores:
    """The loss of the training targets' word frequencies, with one added to each count."""
    counts = corpus.word_counts + 1.0
    cost = -np.log(counts / counts.sum())
    scores: Scores = {}
    for split, rows in _samples(corpus, most):
        tokens = corpus.texts.padded(corpus.draw(split, rows).targets)
        tokens = np.concatenate([tokens[tokens >= 0], np.full(len(rows), END)])
        known = tokens < len(counts)
        scores[split, "all_words"] = float(cost[np.where(known, tokens, UNKNOWN)].mean())
        scores[split, "vocabulary_words"] = float(cost[tokens[known]].mean())
    return scores
