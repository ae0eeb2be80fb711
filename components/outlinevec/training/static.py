"""Trains `static`: plain gradient descent on the rows of the tokens in each batch."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from scipy.sparse import csr_array, diags_array, eye_array, vstack
from tokenizers import Tokenizer
from torch import Tensor, nn

from outlinevec.corpus.pairs import Edges, Pairs
from outlinevec.models.embedder import Vectors
from outlinevec.models.static import StaticEmbedder, counts_of, token_counts
from outlinevec.training.contrastive import PairBatch, PairSampler, pair_loss
from outlinevec.training.parents import Parent, require_same, unblended
from outlinevec.training.settings import Schedule, StaticSettings
from outlinevec.training.terms import add_terms, find_terms, pieces_of

_LEADS = (3, 12)  # a page is written short or long, at random
_TERM_WEIGHT = 0.3  # low, so that a term's pieces learn most of it: `hybrid` has only those


class StaticData:
    """The pairs as weighted bags of tokens. Every trial of a study shares one."""

    def __init__(
        self,
        pairs: Pairs,
        edges: tuple[Edges, Edges],
        distilled: tuple[Tokenizer, Vectors],
        term_documents: int,
        parent: Parent | None = None,
    ) -> None:
        train, dev = edges
        self.train = PairSampler(parent.mixed(train, pairs) if parent else train, "training")
        self.dev = PairSampler(dev, "development")
        base_tokenizer, self.start = distilled
        homes = set(zip(train.sentences.tolist(), train.documents.tolist(), strict=True))
        terms = find_terms(base_tokenizer, ((pairs.texts[t], d) for t, d in homes), term_documents)
        earlier = _fit_parent(parent, base_tokenizer, self.start.shape[1]) if parent else None
        if earlier is not None:
            terms.update(earlier.tokenizer.get_vocab())
        self.tokenizer, pieces = add_terms(base_tokenizer, terms)
        size = self.tokenizer.get_vocab_size()
        below = vstack([csr_array((len(self.start), len(self.start)), dtype=np.float32), pieces])
        below.resize(size, size)
        # A term stands for itself and for its pieces.
        expand = csr_array(below + eye_array(size, dtype=np.float32))
        texts = token_counts(self.tokenizer, pairs.texts) @ expand
        self.governors = [
            counts_of([pairs.parts(n, lead) for n in range(len(pairs.governors))], len(pairs.texts))
            for lead in _LEADS
        ]

        passages = np.unique(pairs.select("train", {"passage": 1}).governors)
        found = (self.governors[0][passages] @ texts > 0).sum(axis=0)
        idf = np.log1p((len(passages) - found + 0.5) / (found + 0.5))
        idf /= idf.max()
        idf[: len(self.start)] *= _general_rarity(base_tokenizer)
        idf[len(self.start) :] = _TERM_WEIGHT
        idf[list(self.tokenizer.get_added_tokens_decoder())] = 0  # [UNK], [CLS] and the like
        weigh = diags_array(idf.astype(np.float32))
        self.texts, self.fold = csr_array(texts @ weigh), expand @ weigh
        self.inherited = None if earlier is None else self._rows_of(earlier, pieces, idf)

    def _rows_of(self, parent: StaticEmbedder, pieces: Any, weights: Vectors) -> Vectors:
        """The rows that `fold` turns into the parent's table, with each new term as it read it."""
        own, theirs = self.tokenizer.get_vocab(), parent.tokenizer.get_vocab()
        new = sorted(own.keys() - theirs.keys())
        table = np.zeros((len(own), parent.dimension), np.float32)
        table[[own[token] for token in theirs]] = parent.table[list(theirs.values())]
        table[[own[term] for term in new]] = pieces_of(parent.tokenizer, new) @ parent.table
        table[len(self.start) :] -= pieces @ table[: len(self.start)]  # `fold` adds them again
        rows = np.divide(table, weights[:, None], out=table, where=weights[:, None] > 0)
        return np.asarray(rows, np.float32)

    def bags(self, batch: PairBatch, rng: np.random.Generator) -> Any:
        """A sparse (sentences + governors, tokens) matrix."""
        count, width = len(batch.governors), self.texts.shape[0]
        both = np.stack([batch.sentences, batch.distractors], axis=1)
        sentences = counts_of([row[row >= 0] for row in both], width)
        forms = vstack([form[batch.governors] for form in self.governors], "csr")
        written = forms[np.arange(count) + count * rng.integers(len(_LEADS), size=count)]
        written.data[written.indices == np.repeat(batch.without, np.diff(written.indptr))] = 0
        return vstack([sentences, written], "csr") @ self.texts


def _fit_parent(parent: Parent, base: Tokenizer, width: int) -> StaticEmbedder:
    model = parent.model
    require_same("family", model.key, "static")
    assert isinstance(model, StaticEmbedder)
    require_same("width", model.dimension, width)
    shared = model.tokenizer.get_vocab().items() & base.get_vocab().items()
    require_same("number of the base's tokens", len(shared), base.get_vocab_size())
    return model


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
        # A new term's own row starts at zero, so at first it means what its pieces did.
        new = data.fold.shape[0] - len(data.start)
        rows = F.pad(torch.tensor(data.start), (0, 0, 0, new))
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
        rows = self._rows.numpy() * self._settings.blend
        rows[: len(self._data.start)] += (1 - self._settings.blend) * self._data.start
        table = self._data.fold @ rows
        return StaticEmbedder(
            self._data.tokenizer, np.ascontiguousarray(table), self._settings.base
        )


def _product(sparse: Any, dense: Tensor) -> Tensor:
    columns, starts = (torch.from_numpy(a).long() for a in (sparse.indices, sparse.indptr[:-1]))
    weights = torch.from_numpy(sparse.data)
    return F.embedding_bag(columns, dense, starts, mode="sum", per_sample_weights=weights)
