"""What a decoder must predict: its inputs, its labels, and the classes that it is scored over."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from outlinevec.corpus.examples import Ints, PreparedCorpus
from outlinevec.corpus.vocabulary import UNKNOWN
from outlinevec.models.inputs import Sentences, bucketed, framed, indices


class Labels(NamedTuple):
    """A sparse (tokens, classes) matrix whose rows sum to 1."""

    tokens: Ints
    classes: Ints
    weights: NDArray[np.float32]


class Target(NamedTuple):
    inputs: Sentences
    in_vocabulary: Tensor  # (tokens,)
    label_tokens: Tensor
    label_classes: Tensor  # places in `candidates`, if there are any
    label_weights: Tensor
    candidates: Tensor | None  # the classes to project on; None for all
    correction: Tensor | None  # -log of each candidate's chance to be there


OovLabeller = Callable[[Ints, Ints], Labels]
"""Given OOV target words and the example that each is in, labels those words."""


class SampledSoftmax:
    """Picks the classes for one step: its labels, and about `samples` others.

    Each other class is drawn on its own with a known chance and counts 1 / chance times, so the
    softmax's normaliser is estimated without bias.
    """

    def __init__(self, word_counts: Ints, classes: int, samples: int) -> None:
        weights = np.ones(classes)
        weights[: len(word_counts)] += word_counts**0.5
        self._chance = np.minimum(1.0, samples * weights / weights.sum())

    def pick(self, labels: Ints, rng: np.random.Generator) -> tuple[Ints, NDArray[np.float32]]:
        chance = self._chance.copy()
        chance[labels] = 1.0
        candidates = np.flatnonzero(rng.random(len(chance)) < chance)
        return candidates, -np.log(chance[candidates], dtype=np.float32)


def target(
    corpus: PreparedCorpus,
    texts: Ints,
    rng: np.random.Generator,
    softmax: SampledSoftmax | None,
    label_oov: OovLabeller | None = None,
) -> Target:
    """Teacher forcing: read the start and the words, predict the words and the end."""
    tokens = corpus.texts.padded(texts)
    words, lengths = framed(tokens, len(corpus.vocabulary))
    example, step = np.nonzero(np.arange(words.shape[1] - 1) < lengths[:, None] - 1)
    wanted = words[example, step + 1]
    labels = Labels(np.arange(len(wanted)), wanted, np.ones(len(wanted), np.float32))
    if label_oov is not None:
        oov = np.flatnonzero(wanted == UNKNOWN)
        soft = label_oov(tokens[example[oov], step[oov]], example[oov])
        hard = np.setdiff1d(labels.tokens, oov[soft.tokens])
        labels = Labels(
            np.concatenate([hard, oov[soft.tokens]]),
            np.concatenate([wanted[hard], soft.classes]),
            np.concatenate([labels.weights[hard], soft.weights]),
        )

    classes, candidates, correction = labels.classes, None, None
    if softmax is not None:
        picked, log_weights = softmax.pick(classes, rng)
        classes = np.searchsorted(picked, classes)
        candidates, correction = indices(picked), torch.from_numpy(log_weights)
    return Target(
        bucketed(words, lengths - 1),
        torch.from_numpy(wanted != UNKNOWN),
        indices(labels.tokens),
        indices(classes),
        torch.from_numpy(labels.weights),
        candidates,
        correction,
    )
