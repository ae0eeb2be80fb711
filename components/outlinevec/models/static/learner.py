"""Trains `static`: plain gradient descent on the rows of the stems in each batch."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from scipy.sparse import csr_array, vstack
from torch import Tensor, nn

from outlinevec.corpus.pairs import Pairs
from outlinevec.models.embedder import Vectors
from outlinevec.models.static.settings import StaticSettings
from outlinevec.models.static.table import WIDTH, WordTable, key_of, starting_row
from outlinevec.models.static.words import WordEmbedder
from outlinevec.stems import language_of
from outlinevec.training.contrastive import PairBatch, PairSampler, pair_loss
from outlinevec.training.parents import Parent, UnfitParent, require_same, unblended
from outlinevec.training.settings import Schedule

_MOST_STEMS = 60_000
_RARITY_POWER = 0.75
_LANGUAGE_TEXTS = 5000
_LEADS = (3, 12)  # a page is written short or long, at random
_DEV_SCALE = 10


class StaticData:
    """The pairs as bags of stems. Every trial of a study shares one.

    A stem that only one text has can match nothing in training, so it gets no row.
    """

    def __init__(
        self, pairs: Pairs, kinds: Mapping[Any, float] | None = None, parent: Parent | None = None
    ) -> None:
        self.parent, weights = parent, pairs.weights(kinds)
        train = pairs.select("train", weights)
        self.train = PairSampler(parent.mixed(train, pairs) if parent else train, "training")
        self.dev = PairSampler(pairs.for_tuning(weights), "development")
        self.language = language_of(pairs.texts[:: 1 + len(pairs.texts) // _LANGUAGE_TEXTS])
        self.governors = [
            _counts([pairs.parts(n, lead) for n in range(len(pairs.governors))], len(pairs.texts))
            for lead in _LEADS
        ]
        stemmed = list(map(self.language.stems, pairs.texts))
        found = Counter(chain.from_iterable(set(stemmed[n]) for n in pairs.trained_texts()))
        ranked = sorted((-count, stem) for stem, count in found.items() if count > 1)
        # In the order of the hashes, which tells nothing of the stems.
        self.stems = sorted((stem for _, stem in ranked[:_MOST_STEMS]), key=key_of)
        self.keys = np.array(list(map(key_of, self.stems)), np.uint64)
        places = {stem: place for place, stem in enumerate(self.stems)}
        self.texts = _counts([[places[s] for s in t if s in places] for t in stemmed], len(places))

        passages = np.unique(pairs.select("train", {"passage": 1}).governors)
        holders = (self.governors[0][passages] @ self.texts > 0).sum(axis=0)
        idf, unseen = (np.log1p((len(passages) - n + 0.5) / (n + 0.5)) for n in (holders, 0))
        self.weights = np.asarray((idf / unseen) ** _RARITY_POWER, np.float32)

    @cached_property
    def start(self) -> Vectors:
        rows = [starting_row(stem, WIDTH) for stem in self.stems]
        return np.array(rows, np.float32).reshape(-1, WIDTH)

    def inherited(self, parent: Parent) -> Vectors:
        """The parent's rows, for the stems that it has."""
        require_same("family", parent.model.key, "static")
        if not isinstance(parent.model, WordEmbedder):
            raise UnfitParent("its table is of an earlier release's tokens, and not of words")
        table, rows = parent.model.table, self.start.copy()
        if table.language.name != self.language.name:
            raise UnfitParent("its language is not the corpus's")
        _, own, theirs = np.intersect1d(self.keys, table.keys, return_indices=True)
        rows[own] = table.rows[theirs]
        return rows

    def bags(self, batch: PairBatch, rng: np.random.Generator) -> Any:
        """A sparse (sentences + governors, stems) matrix, weighted as `WordTable` weighs."""
        count, width = len(batch.governors), self.texts.shape[0]
        both = np.stack([batch.sentences, batch.distractors], axis=1).tolist()
        sentences = _counts([[text for text in row if text >= 0] for row in both], width)
        forms = vstack([form[batch.governors] for form in self.governors], "csr")
        written = forms[np.arange(count) + count * rng.integers(len(_LEADS), size=count)]
        written.data[written.indices == np.repeat(batch.without, np.diff(written.indptr))] = 0
        bags = vstack([sentences, written], "csr") @ self.texts
        bags.data = np.sqrt(bags.data) * self.weights[bags.indices]
        return bags


class StaticLearner:
    key = "static"
    optimizer = None

    def __init__(
        self, data: StaticData, settings: StaticSettings, schedule: Schedule, seed: int
    ) -> None:
        self._data, self._settings = data, settings
        self._schedule, self._seed = schedule, seed
        rows = torch.tensor(data.start)
        if data.parent:
            rows = unblended(torch.from_numpy(data.inherited(data.parent)), rows, settings.blend)
        self._rows = nn.Parameter(rows, False)
        self.module: nn.Module = nn.ParameterList([self._rows])

    def step(self, step: int) -> Tensor:
        settings, rng = self._settings, np.random.default_rng([self._seed, step])
        batch = self._data.train.draw(settings.batch_size, settings.distractors, rng)
        bags = self._data.bags(batch, rng)
        sums = _product(bags, self._rows).requires_grad_()
        loss = pair_loss(sums, batch, settings.scale, settings.boosts)
        [gradient] = torch.autograd.grad(loss, sums)
        used, columns = np.unique(bags.indices, return_inverse=True)
        by_stem = csr_array((bags.data, columns, bags.indptr), (len(sums), len(used))).T.tocsr()
        rate = settings.learning_rate * (1 - (step - 1) / self._schedule.steps)
        self._rows.index_add_(0, torch.tensor(used), _product(by_stem, gradient), alpha=-rate)
        return loss

    def dev_loss(self) -> float:
        """On the same pairs and at the same scale whatever the settings, so that trials compare."""
        rng = np.random.default_rng(0)
        batch = self._data.dev.draw(self._schedule.dev_targets, 0, rng)
        sums = _product(self._data.bags(batch, rng), self._rows)
        return pair_loss(sums, batch, _DEV_SCALE).item()

    def embedder(self) -> WordEmbedder:
        data, blend = self._data, self._settings.blend
        rows = (blend * self._rows.numpy() + (1 - blend) * data.start).astype(np.float16)
        table = WordTable(data.language, data.keys, data.weights, rows)
        return WordEmbedder(table, self._settings.base)


def _counts(rows: Sequence[Sequence[int]], width: int) -> Any:
    """A sparse matrix that counts each row's numbers."""
    ends = np.cumsum([0, *map(len, rows)])
    columns = np.fromiter(chain.from_iterable(rows), np.int32, ends[-1])
    return csr_array((np.ones(len(columns), np.float32), columns, ends), shape=(len(rows), width))


def _product(sparse: Any, dense: Tensor) -> Tensor:
    columns, starts = (torch.from_numpy(a).long() for a in (sparse.indices, sparse.indptr[:-1]))
    weights = torch.from_numpy(sparse.data)
    return F.embedding_bag(columns, dense, starts, mode="sum", per_sample_weights=weights)
