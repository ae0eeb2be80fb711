"""What a family's network offers to the training loop, to evaluation and to the embedder."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from outlinevec.corpus.recurrent.examples import Draw, PreparedCorpus
from outlinevec.models.recurrent.inputs import Sentences
from outlinevec.models.recurrent.layers import Encoder, Mixed, Words
from outlinevec.models.recurrent.settings import Architecture
from outlinevec.models.recurrent.softmax import Softmax
from outlinevec.models.recurrent.targets import Batching

Batch = TypeVar("Batch")


class Losses(NamedTuple):
    objective: Tensor  # what training lowers
    target: Tensor  # (tokens,) nats for each token of the target sentences
    in_vocabulary: Tensor  # (tokens,)


class Network(nn.Module, Generic[Batch], ABC):
    oov_variables = 0

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.shape = shape
        self.words = Words(shape)
        self.encoder = Encoder(shape)
        self.softmax = Softmax(shape, self.classes)

    @property
    def classes(self) -> int:
        return self.shape.vocabulary_size + self.oov_variables

    @property
    def device(self) -> torch.device:
        return self.words.table.weight.device

    def train_in(self, dtype: torch.dtype) -> None:
        """The weights keep their own type, and so does all that is computed outside training."""
        for layer in self.modules():
            if isinstance(layer, Mixed):
                layer.training_dtype = dtype

    @abstractmethod
    def collate(self, draw: Draw, how: Batching) -> Batch: ...

    @abstractmethod
    def forward(self, batch: Batch) -> Losses: ...

    @contextmanager
    def updating(self) -> Iterator[None]:
        """Surrounds the optimiser's step."""
        yield

    def embed(self, sentences: Sentences) -> Tensor:
        vectors: Tensor = self.encoder(self.words, sentences)
        return vectors

    def embed_sequence(self, sentences: Sentences) -> Tensor:
        """Embed consecutive sentences, each with those before it if the family reads them."""
        return self.embed(sentences)

    @torch.no_grad()
    def start_from(self, corpus: PreparedCorpus) -> None:
        """Begin with the CBOW vectors, and with the unigram model in the output bias."""
        self.words.table.weight.copy_(torch.tensor(corpus.word_vectors))
        counts = np.ones(self.classes)
        counts[: len(corpus.word_counts)] += corpus.word_counts
        self.softmax.bias.weight[:, 0] = torch.from_numpy(np.log(counts / counts.sum()))
