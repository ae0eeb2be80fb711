"""The tensors that go into a network. They are made on the CPU, so a step never waits on a GPU."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from outlinevec.corpus.recurrent.examples import Ints, PreparedCorpus
from outlinevec.corpus.vocabulary import END, START, UNKNOWN

T = TypeVar("T")


class Layout(NamedTuple):
    """How a batch is laid out.

    Packed, there is a bucket for each length and no padding, which is least work for a CPU. A GPU
    is bound by the number of kernels instead. With `steps` it gets one rectangle, and every other
    size is rounded up, so that few shapes occur and each can be a CUDA graph.

    A CPU's bfloat16 products are compiled for each shape, so `few_shapes` rounds a packed batch's
    sizes too, though more finely.
    """

    steps: int = 0
    few_shapes: bool = False

    def rounded(self, size: int, multiple: int) -> int:
        if not self.steps:
            multiple = _PACKED_MULTIPLE if self.few_shapes else 1
        return -(-size // multiple) * multiple

    def indices(self, values: Any, multiple: int) -> Tensor:
        """Padded with zeros."""
        return indices(np.pad(values, (0, self.rounded(len(values), multiple) - len(values))))

    def floats(self, values: Any, multiple: int, padding: float = 0) -> Tensor:
        more = self.rounded(len(values), multiple) - len(values)
        return torch.from_numpy(np.pad(np.float32(values), (0, more), constant_values=padding))


PACKED = Layout()
ROWS, TOKENS = 64, 512  # the multiples that a rectangle's batch is rounded up to
_PACKED_MULTIPLE = 64


class Sentences(NamedTuple):
    """Tokens step by step, the longest sentence first within each step."""

    words: Tensor  # each distinct word once
    places: Tensor  # (positions,) in `words`
    rows_at: tuple[int, ...]  # how many sentences each step has
    sentence_at: Tensor  # (positions,) which of the given sentences a position is in
    last: Tensor  # (sentences,) where each ends
    real: Tensor  # (tokens,) the positions in reading order


class Context(NamedTuple):
    """Each distinct sentence once, however many examples share it."""

    sentences: Sentences
    places: Tensor  # (examples, n) rows of `sentences`
    present: Tensor  # (examples, n)


def laid_out(words: Ints, lengths: Ints, layout: Layout = PACKED) -> Sentences:
    """`words` is a padded (sentences, steps) matrix."""
    order = np.argsort(-lengths, kind="stable")
    rank = np.argsort(order)
    rows = np.resize(order, layout.rounded(len(order), ROWS)) if layout.steps else order
    steps = np.arange(layout.steps or lengths.max())
    run = (steps[:, None] < lengths[rows]) | bool(layout.steps)  # (steps, rows)
    step, row = np.nonzero(run)
    padded = words[rows[row], np.minimum(step, words.shape[1] - 1)]
    distinct, places = np.unique(padded, return_inverse=True)
    rows_at = run.sum(axis=1)
    starts = np.cumsum(rows_at) - rows_at
    sentence, own_step = np.nonzero(steps < lengths[:, None])
    return Sentences(
        layout.indices(distinct, len(places)),
        indices(places),
        tuple(rows_at.tolist()),
        indices(rows[row]),
        layout.indices(starts[lengths - 1] + rank, ROWS),
        layout.indices(starts[own_step] + rank[sentence], TOKENS),
    )


def framed(tokens: Ints, vocabulary_size: int) -> tuple[Ints, Ints]:
    """Put start and end around rows that are padded with -1, and make OOV words `<unk>`."""
    words = np.full((len(tokens), tokens.shape[1] + 2), END)
    words[:, 0] = START
    words[:, 1:-1] = np.where(tokens < 0, END, np.where(tokens < vocabulary_size, tokens, UNKNOWN))
    return words, (tokens >= 0).sum(axis=1) + 2


def context(corpus: PreparedCorpus, texts: Ints, layout: Layout) -> Context:
    """`texts` is (examples, n), with -1 where an example has fewer."""
    present = texts >= 0
    distinct, places = np.unique(np.where(present, texts, max(0, texts.max())), return_inverse=True)
    words, lengths = framed(corpus.texts.padded(distinct), len(corpus.vocabulary))
    # Only a decoder reads states token by token.
    sentences = laid_out(words, lengths, layout)._replace(real=indices(distinct[:0]))
    return Context(sentences, indices(places.reshape(texts.shape)), torch.from_numpy(present))


def indices(values: Ints) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(values, dtype=np.int64))


def each_tensor(batch: T, change: Callable[[Tensor], object]) -> T:
    """Apply `change` to the tensors in nested named tuples."""
    changed: Any = batch
    if isinstance(batch, Tensor):
        changed = change(batch)
    elif isinstance(batch, tuple) and hasattr(batch, "_fields"):
        changed = type(batch)(*(each_tensor(part, change) for part in batch))
    result: T = changed
    return result


def to_device(batch: T, device: torch.device) -> T:
    return each_tensor(batch, lambda tensor: tensor.to(device, non_blocking=True))
