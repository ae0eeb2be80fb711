"""The tensors that go into a network. They are made on the CPU, so a step never waits on a GPU."""

from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from outlinevec.corpus.examples import Ints, PreparedCorpus
from outlinevec.corpus.vocabulary import END, START, UNKNOWN

T = TypeVar("T")

# A recurrent step has a fixed cost besides its rows, so a new bucket must save this much padding.
_BUCKET_COST = 12


class Bucket(NamedTuple):
    words: Tensor  # (steps, rows)
    rows: Tensor  # (rows,) which of the batch's sentences these are
    last: Tensor  # (rows,) where each sentence ends in the flattened (steps × rows)
    real: Tensor  # the places in it that are not padding


class Sentences(NamedTuple):
    """Sentences in buckets of like length."""

    buckets: list[Bucket]
    sentence_order: Tensor  # puts the buckets' rows back in the order given
    token_order: Tensor  # puts the buckets' real tokens back in reading order


class Context(NamedTuple):
    """Each distinct sentence once, however many examples share it."""

    sentences: Sentences
    places: Tensor  # (examples, n) rows of `sentences`
    present: Tensor  # (examples, n)


def bucketed(words: Ints, lengths: Ints) -> Sentences:
    """Group the rows of `words`, a padded (sentences, steps) matrix."""
    by_length = np.argsort(lengths, kind="stable")
    starts = np.cumsum(lengths) - lengths
    buckets, token_places = [], []
    for rows in np.split(by_length, _cuts(lengths[by_length])):
        steps = np.arange(lengths[rows[-1]])[:, None]
        real = steps < lengths[rows]
        last = (lengths[rows] - 1) * len(rows) + np.arange(len(rows))
        fields = (words[rows, : len(steps)].T, rows, last, np.flatnonzero(real))
        buckets.append(Bucket(*map(indices, fields)))
        token_places.append((starts[rows] + steps)[real])
    return Sentences(
        buckets, indices(np.argsort(by_length)), indices(np.argsort(np.concatenate(token_places)))
    )


def _cuts(lengths: Ints) -> list[int]:
    """Where to cut sorted lengths: at the place that saves most, while that pays."""
    saved = np.arange(1, len(lengths) + 1) * (lengths[-1] - lengths) - _BUCKET_COST * lengths
    cut = int(saved.argmax()) + 1
    if saved[cut - 1] <= 0:
        return []
    return [*_cuts(lengths[:cut]), cut, *(cut + later for later in _cuts(lengths[cut:]))]


def framed(tokens: Ints, vocabulary_size: int) -> tuple[Ints, Ints]:
    """Put start and end around rows that are padded with -1, and make OOV words `<unk>`."""
    words = np.full((len(tokens), tokens.shape[1] + 2), END)
    words[:, 0] = START
    words[:, 1:-1] = np.where(tokens < 0, END, np.where(tokens < vocabulary_size, tokens, UNKNOWN))
    return words, (tokens >= 0).sum(axis=1) + 2


def context(corpus: PreparedCorpus, texts: Ints) -> Context:
    """`texts` is (examples, n), with -1 where an example has fewer."""
    present = texts >= 0
    distinct, places = np.unique(np.where(present, texts, max(0, texts.max())), return_inverse=True)
    sentences = bucketed(*framed(corpus.texts.padded(distinct), len(corpus.vocabulary)))
    return Context(sentences, indices(places.reshape(texts.shape)), torch.from_numpy(present))


def indices(values: Ints) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(values, dtype=np.int64))


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def to_device(batch: T, device: torch.device) -> T:
    """Move the tensors in nested lists and named tuples."""
    moved: Any = batch
    if isinstance(batch, Tensor):
        moved = batch.to(device)
    elif isinstance(batch, list):
        moved = [to_device(part, device) for part in batch]
    elif isinstance(batch, tuple):
        moved = type(batch)(*(to_device(part, device) for part in batch))
    result: T = moved
    return result
