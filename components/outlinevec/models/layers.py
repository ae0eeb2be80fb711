"""The parts that the families share: word vectors, a sentence encoder, a decoder, a softmax."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from outlinevec.corpus.vocabulary import SPECIALS, UNKNOWN
from outlinevec.models.inputs import Context, Sentences
from outlinevec.models.settings import Architecture
from outlinevec.models.targets import Target


class Words(nn.Module):
    """Word vectors. An OOV word's input is the mean of the vocabulary's vectors."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.table = nn.Embedding(shape.vocabulary_size, shape.word_size)
        self.dropout = nn.Dropout(shape.dropout)

    def forward(self, sentences: Sentences) -> list[Tensor]:
        """A (steps, rows, word_size) tensor for each bucket."""
        words = torch.cat([bucket.words.flatten() for bucket in sentences.buckets])
        # Detached, or every row would get a gradient at every step.
        mean = self.table.weight.detach()[len(SPECIALS) :].mean(dim=0)
        vectors = self.dropout(torch.where((words == UNKNOWN)[:, None], mean, self.table(words)))
        shapes = [bucket.words.shape for bucket in sentences.buckets]
        parts = vectors.split([shape.numel() for shape in shapes])
        return [part.unflatten(0, shape) for part, shape in zip(parts, shapes, strict=True)]


def _recurrent(shape: Architecture, input_size: int) -> nn.RNNBase:
    return (nn.LSTM if shape.cell == "lstm" else nn.GRU)(input_size, shape.hidden_size)


class Encoder(nn.Module):
    """A sentence's last recurrent state."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.cell = _recurrent(shape, shape.word_size)

    def forward(self, words: Words, sentences: Sentences) -> Tensor:
        last = [
            self.cell(vectors)[0].flatten(0, 1).index_select(0, bucket.last)
            for bucket, vectors in zip(sentences.buckets, words(sentences), strict=True)
        ]
        return torch.cat(last).index_select(0, sentences.sentence_order)  # (sentences, hidden)

    def of_context(self, words: Words, context: Context) -> Tensor:
        return F.embedding(context.places, self(words, context.sentences))  # (examples, n, hidden)


class Decoder(nn.Module):
    """The states at a target's real tokens. The families differ in where the context enters."""

    def __init__(self, shape: Architecture, condition_size: int = 0) -> None:
        super().__init__()
        self.cell = _recurrent(shape, shape.word_size + condition_size)
        self.dropout = nn.Dropout(shape.dropout)

    def forward(
        self,
        words: Words,
        target: Target,
        *,
        initial_state: Tensor | None = None,
        first_input: Tensor | None = None,
        condition: Tensor | None = None,
    ) -> Tensor:
        states = []
        for bucket, vectors in zip(target.inputs.buckets, words(target.inputs), strict=True):
            state: Tensor | tuple[Tensor, Tensor] | None = None
            if initial_state is not None:
                start = initial_state[bucket.rows][None]
                state = (start, start) if isinstance(self.cell, nn.LSTM) else start
            if first_input is not None:
                vectors = torch.cat([first_input[bucket.rows][None], vectors[1:]])
            if condition is not None:
                repeated = condition[bucket.rows].expand(len(vectors), -1, -1)
                vectors = torch.cat([vectors, repeated], dim=2)
            states.append(self.cell(vectors, state)[0].flatten(0, 1).index_select(0, bucket.real))
        ordered: Tensor = self.dropout(torch.cat(states).index_select(0, target.inputs.token_order))
        return ordered  # (tokens, hidden)


class Softmax(nn.Module):
    """Cross entropy with soft labels, over the target's candidates or over every class."""

    def __init__(self, shape: Architecture, classes: int) -> None:
        super().__init__()
        self.weight = nn.Embedding(classes, shape.hidden_size)
        self.bias = nn.Embedding(classes, 1)
        nn.init.normal_(self.weight.weight, std=0.02)
        nn.init.zeros_(self.bias.weight)

    def forward(self, states: Tensor, target: Target) -> Tensor:
        if target.candidates is None:
            weight, bias = self.weight.weight, self.bias.weight[:, 0]
        else:
            weight = self.weight(target.candidates)
            bias = self.bias(target.candidates)[:, 0] + target.correction
        log_p = F.linear(states, weight, bias).log_softmax(dim=1)
        picked = log_p[target.label_tokens, target.label_classes] * target.label_weights
        return -picked.new_zeros(len(states)).index_add(0, target.label_tokens, picked)  # (tokens,)
