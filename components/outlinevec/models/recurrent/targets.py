"""What a decoder must predict: its inputs, its labels, and the classes that it is scored over."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from outlinevec.corpus.recurrent.examples import Ints, PreparedCorpus
from outlinevec.corpus.vocabulary import END, UNKNOWN
from outlinevec.models.recurrent.inputs import PACKED, TOKENS, Layout, Sentences, framed, laid_out


class Labels(NamedTuple):
    """A sparse (tokens, classes) matrix whose rows sum to 1."""

    tokens: Ints
    classes: Ints
    weights: NDArray[np.float32]


class LabelTensors(NamedTuple):
    tokens: Tensor
    classes: Tensor  # places among the candidates, if there are any
    weights: Tensor


class Target(NamedTuple):
    inputs: Sentences
    in_vocabulary: Tensor  # (tokens,)
    shares: Tensor  # (tokens,) each one's weight in the objective
    labels: LabelTensors
    candidates: Tensor | None  # the classes to project on; None for all
    correction: Tensor | None  # -log of each candidate's chance to be there


OovLabeller = Callable[[Ints, Ints], Labels]
"""Given OOV target words and the example that each is in, labels those words."""


class SampledSoftmax:
    """Picks the classes for one step: its words, the OOV variables, and about `samples` others.

    Each other class is drawn on its own with a known chance and counts 1 / chance times, so the
    softmax's normaliser is estimated without bias.
    """

    def __init__(self, word_counts: Ints, classes: int, samples: int) -> None:
        weights = 1 + word_counts**0.5
        self._chance = np.ones(classes)
        self._chance[: len(weights)] = np.minimum(1.0, samples * weights / weights.sum())
        self._chance[[UNKNOWN, END]] = 1.0

    def pick(self, words: Ints, rng: np.random.Generator) -> tuple[Ints, NDArray[np.float32]]:
        chance = self._chance.copy()
        chance[words] = 1.0
        candidates = np.flatnonzero(rng.random(len(chance)) < chance)
        return candidates, -np.log(chance[candidates], dtype=np.float32)


class Batching(NamedTuple):
    """How to make a batch. Without `softmax` it is scored over every class.

    `part` is this process's examples. What is random is drawn for the whole batch, so that the
    parts' objectives add up to that of the whole.
    """

    rng: np.random.Generator
    softmax: SampledSoftmax | None = None
    layout: Layout = PACKED
    part: slice = slice(None)


def tokens_in(corpus: PreparedCorpus, texts: Ints) -> int:
    """With an end for each, and none for -1."""
    offsets, texts = corpus.texts.offsets, texts[texts >= 0]
    return int((offsets[texts + 1] - offsets[texts] + 1).sum())


def teacher_forced(
    tokens: Ints, vocabulary_size: int, label_oov: OovLabeller | None
) -> tuple[Ints, Ints, Ints, Labels]:
    """Read the start and the words, predict the words and the end.

    Returns the inputs, their lengths, the wanted words in reading order, and their labels.
    """
    words, lengths = framed(tokens, vocabulary_size)
    example, step = np.nonzero(np.arange(words.shape[1] - 1) < lengths[:, None] - 1)
    wanted = words[example, step + 1]
    labels = Labels(np.arange(len(wanted)), wanted, np.ones(len(wanted), np.float32))
    if label_oov is not None:
        oov = np.flatnonzero(wanted == UNKNOWN)
        soft = label_oov(tokens[example[oov], step[oov]], example[oov])
        hard = np.delete(labels.tokens, oov[soft.tokens])
        labels = Labels(
            np.concatenate([hard, oov[soft.tokens]]),
            np.concatenate([wanted[hard], soft.classes]),
            np.concatenate([labels.weights[hard], soft.weights]),
        )
    return words, lengths - 1, wanted, labels


def target(
    corpus: PreparedCorpus,
    texts: Ints,
    how: Batching,
    label_oov: OovLabeller | None = None,
    among: int | None = None,
) -> Target:
    """`texts` are the whole batch's; -1 counts for nothing. The mean is `among` so many tokens."""
    size, layout = len(corpus.vocabulary), how.layout
    tokens = np.where(texts[:, None] >= 0, corpus.texts.padded(texts.clip(min=0)), -1)
    words, lengths, wanted, labels = teacher_forced(tokens[how.part], size, label_oov)
    shares = np.repeat(texts[how.part] >= 0, lengths) / (among or tokens_in(corpus, texts))

    classes, candidates, correction = labels.classes, None, None
    if how.softmax is not None:
        picked, log_weights = how.softmax.pick(tokens[(tokens >= 0) & (tokens < size)], how.rng)
        classes = np.searchsorted(picked, classes)
        candidates = layout.indices(picked, TOKENS)
        correction = layout.floats(log_weights, TOKENS, -torch.inf)
    return Target(
        laid_out(words, lengths, layout),
        layout.floats(wanted != UNKNOWN, TOKENS).bool(),
        layout.floats(shares, TOKENS),
        LabelTensors(
            layout.indices(labels.tokens, 4 * TOKENS),
            layout.indices(classes, 4 * TOKENS),
            layout.floats(labels.weights, 4 * TOKENS),
        ),
        candidates,
        correction,
    )
