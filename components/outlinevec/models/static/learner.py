"""Trains `static`: plain gradient descent on the rows of the tokens in each batch.

The tokens are the base's own, so a model that is given away holds none of the corpus's words.
"""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from scipy.sparse import csr_array, diags_array, vstack
from tokenizers import Tokenizer
from torch import Tensor, nn

from outlinevec.corpus.pairs import Edges, Pairs
from outlinevec.models.embedder import Vectors
from outlinevec.models.static.embedder import StaticEmbedder, counts_of, token_counts
from outlinevec.models.static.settings import StaticSettings
from outlinevec.training.contrastive import PairBatch, PairSampler, pair_loss
from outlinevec.training.parents import Parent, require_same, unblended
from outlinevec.training.settings import Schedule

_LEADS = (3, 12)  # a page is written short or long, at random


class StaticData:
    """The pairs as weighted bags of tokens. Every trial of a study shares one."""

    def __init__(
        self,
        pairs: Pairs,
        edges: tuple[Edges, Edges],
        distilled: tuple[Tokenizer, Vectors],
        parent: Parent | None = None,
    ) -> None:
        train, dev = edges
        self.train = PairSampler(parent.mixed(train, pairs) if parent else train, "training")
        self.dev = PairSampler(dev, "development")
        self.tokenizer, self.start = distilled
        texts = token_counts(self.tokenizer, pairs.texts)
        self.governors = [
            counts_of([pairs.parts(n, lead) for n in range(len(pairs.governors))], len(pairs.texts))
            for lead in _LEADS
        ]

        passages = np.unique(pairs.select("train", {"passage": 1}).governors)
        found = (self.governors[0][passages] @ texts > 0).sum(axis=0)
        idf = np.log1p((len(passages) - found + 0.5) / (found + 0.5))
        idf /= idf.max()
        idf *= _general_rarity(self.tokenizer)
        idf[list(self.tokenizer.get_added_tokens_decoder())] = 0  # [UNK], [CLS] and the like
        self.weights = idf.astype(np.float32)[:, None]
        self.texts = csr_array(texts @ diags_array(self.weights[:, 0]))
        self.inherited = self._rows_of(parent) if parent else None

    def _rows_of(self, parent: Parent) -> Vectors:
        """The rows that `weights` turn into the parent's table, less any words that it lists."""
        model = parent.model
        require_same("family", model.key, "static")
        assert isinstance(model, StaticEmbedder)
        require_same("width", model.dimension, self.start.shape[1])
        shared = model.tokenizer.get_vocab().items() & self.tokenizer.get_vocab().items()
        require_same("number of the base's tokens", len(shared), len(self.start))
        rows = model.table[: len(self.start)].copy()
        np.divide(rows, self.weights, out=rows, where=self.weights > 0)
        return rows

    def bags(self, batch: PairBatch, rng: np.random.Generator) -> Any:
        """A sparse (sentences + governors, tokens) matrix."""
        count, width = len(batch.governors), self.texts.shape[0]
        both = np.stack([batch.sentences, batch.distractors], axis=1)
        sentences = counts_of([row[row >= 0] for row in both], width)
        forms = vstack([form[batch.governors] for form in self.governors], "csr")
        written = forms[np.arange(count) + count * rng.integers(len(_LEADS), size=count)]
        written.data[written.indices == np.repeat(batch.without, np.diff(written.indptr))] = 0
        return vstack([sentences, written], "csr") @ self.texts


def _general_rarity(tokenizer: Tokenizer) -> Vectors:
    """A tokenizer lists frequent words first. A corpus of one field would take them for rare."""
    named = map(tokenizer.id_to_token, range(tokenizer.get_vocab_size()))
    tokens = ((token or "").lstrip("▁") for token in named)
    rarity = np.log(2 + np.cumsum([len(token) > 1 and token.isalpha() for token in tokens]))
    return np.asarray(np.sqrt(rarity / rarity.max()), np.float32)


class StaticLearner:
    key = "static"
    optimizer = None

    def __init__(
        self, data: StaticData, settings: StaticSettings, schedule: Schedule, seed: int
    ) -> None:
        self._data, self._settings = data, settings
        self._schedule, self._seed = schedule, seed
        rows = torch.tensor(data.start)
        if data.inherited is not None:
            rows = unblended(torch.tensor(data.inherited), rows, settings.blend)
        self._rows = nn.Parameter(rows, False)
        self.module: nn.Module = nn.ParameterList([self._rows])

    def step(self, step: int) -> Tensor:
        settings, rng = self._settings, np.random.default_rng([self._seed, step])
        batch = self._data.train.draw(settings.batch_size, settings.distractors, rng)
        bags = self._data.bags(batch, rng)
        sums = _product(bags, self._rows).requires_grad_()
        loss = pair_loss(sums, batch, settings.scale)
        [gradient] = torch.autograd.grad(loss, sums)
        used, columns = np.unique(bags.indices, return_inverse=True)
        by_token = csr_array((bags.data, columns, bags.indptr)).T.tocsr()
        rate = settings.learning_rate * (1 - (step - 1) / self._schedule.steps)
        self._rows.index_add_(0, torch.tensor(used), _product(by_token, gradient), alpha=-rate)
        return loss

    def dev_loss(self) -> float:
        rng = np.random.default_rng(0)
        batch = self._data.dev.draw(self._schedule.dev_targets, 0, rng)
        sums = _product(self._data.bags(batch, rng), self._rows)
        return pair_loss(sums, batch, self._settings.scale).item()

    def embedder(self) -> StaticEmbedder:
        data, blend = self._data, self._settings.blend
        table = data.weights * (blend * self._rows.numpy() + (1 - blend) * data.start)
        return StaticEmbedder(data.tokenizer, table, self._settings.base)


def _product(sparse: Any, dense: Tensor) -> Tensor:
    columns, starts = (torch.from_numpy(a).long() for a in (sparse.indices, sparse.indptr[:-1]))
    weights = torch.from_numpy(sparse.data)
    return F.embedding_bag(columns, dense, starts, mode="sum", per_sample_weights=weights)
