"""The parts that the families share: word vectors, a sentence encoder, a decoder."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from outlinevec.corpus.vocabulary import SPECIALS, UNKNOWN
from outlinevec.models.recurrent.inputs import Context, Sentences
from outlinevec.models.recurrent.packed_gru import packed_gru
from outlinevec.models.recurrent.settings import Architecture


class Words(nn.Module):
    """Word vectors. An OOV word's input is the mean of the vocabulary's vectors."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.table = nn.Embedding(shape.vocabulary_size, shape.word_size)
        self.dropout = nn.Dropout(shape.dropout)

    def forward(self, words: Tensor) -> Tensor:
        # Detached, or every row would get a gradient at every step.
        mean = self.table.weight.detach()[len(SPECIALS) :].mean(dim=0)
        vectors: Tensor = self.dropout(
            torch.where((words == UNKNOWN)[..., None], mean, self.table(words))
        )
        return vectors


def _cell(shape: Architecture, input_size: int) -> nn.RNNBase:
    return (nn.LSTM if shape.cell == "lstm" else nn.GRU)(input_size, shape.hidden_size)


def _states(
    cell: nn.RNNBase,
    vectors: Tensor,
    sentences: Sentences,
    start: Tensor | None = None,
    condition: Tensor | None = None,
    dtype: torch.dtype | None = None,
) -> Tensor:
    """(positions, hidden). `start` and `condition` have a row per sentence.

    On a CPU, a GRU works in `dtype` if one is given.
    """
    rows_at, places = sentences.rows_at, sentences.places
    if start is None:
        start = vectors.new_zeros(rows_at[0], cell.hidden_size)
    else:
        start = start.index_select(0, sentences.sentence_at[: rows_at[0]])

    if isinstance(cell, nn.GRU) and vectors.is_cpu:
        dtype = dtype or vectors.dtype
        of_input, of_state, input_bias, state_bias = (p.to(dtype) for p in cell.parameters())
        of_word, of_condition = of_input.tensor_split([vectors.shape[1]], dim=1)
        inputs = F.linear(vectors.to(dtype), of_word, input_bias).index_select(0, places)
        if condition is not None:
            inputs += F.linear(condition.to(dtype), of_condition).index_select(
                0, sentences.sentence_at
            )
        return packed_gru(inputs, start.to(dtype), of_state, state_bias, rows_at)

    inputs = vectors.index_select(0, places)
    if condition is not None:
        inputs = torch.cat([inputs, condition.index_select(0, sentences.sentence_at)], dim=1)
    state = (start[None], start[None]) if isinstance(cell, nn.LSTM) else start[None]
    if rows_at[0] == rows_at[-1]:
        rectangle: Tensor = cell(inputs.view(len(rows_at), rows_at[0], -1), state)[0]
        return rectangle.flatten(0, 1)
    packed: PackedSequence = cell(PackedSequence(inputs, torch.tensor(rows_at)), state)[0]
    return packed.data


class Mixed(nn.Module):
    """A layer whose large products may be of a shorter type than its weights while it trains."""

    training_dtype: torch.dtype | None = None

    @property
    def product_dtype(self) -> torch.dtype | None:
        return self.training_dtype if self.training else None


class Encoder(Mixed):
    """A sentence's last recurrent state."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.cell = _cell(shape, shape.word_size)

    def forward(self, words: Words, sentences: Sentences) -> Tensor:
        vectors = words(sentences.words)
        states = _states(self.cell, vectors, sentences, dtype=self.product_dtype)
        return states.index_select(0, sentences.last).to(vectors.dtype)  # (sentences, hidden)

    def of_context(self, words: Words, context: Context) -> Tensor:
        return F.embedding(context.places, self(words, context.sentences))  # (examples, n, hidden)


class Decoder(Mixed):
    """The states at a target's tokens. The families differ in where the context enters."""

    def __init__(self, shape: Architecture, condition_size: int = 0) -> None:
        super().__init__()
        self.cell = _cell(shape, shape.word_size + condition_size)
        self.dropout = nn.Dropout(shape.dropout)

    def forward(
        self,
        words: Words,
        inputs: Sentences,
        *,
        initial_state: Tensor | None = None,
        first_input: Tensor | None = None,
        condition: Tensor | None = None,
    ) -> Tensor:
        vectors = words(inputs.words)
        if first_input is not None:
            rows = inputs.rows_at[0]
            places = torch.cat([len(vectors) + inputs.sentence_at[:rows], inputs.places[rows:]])
            vectors, inputs = torch.cat([vectors, first_input]), inputs._replace(places=places)
        states = _states(self.cell, vectors, inputs, initial_state, condition, self.product_dtype)
        ordered: Tensor = self.dropout(states.index_select(0, inputs.real).to(vectors.dtype))
        return ordered  # (tokens, hidden)
