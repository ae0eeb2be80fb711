"""(query, governor) pairs, on which the pretrained families train. The query must find the other.

A query is one text, and is called the pair's sentence. A governor is a list of texts. A page is its
title and then its lead sentences, so that it says what the page is about. A passage is the title,
the headings and its sentences. What a heading, a list's introduction, a table's key, a link or a
footnote must find is the part of one passage that it governs.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outlinevec.corpus.pair_kinds import CURATED, STRUCTURE
from outlinevec.corpus.pair_kinds import KINDS as KINDS
from outlinevec.corpus.pair_shards import join_shards
from outlinevec.corpus.passages import as_text
from outlinevec.corpus.recurrent.examples import Ints
from outlinevec.corpus.sections import is_tuning
from outlinevec.corpus.splits import SPLITS, Split
from outlinevec.storage import check_format, read_json

FORMAT = 4
HEADER = "pairs.json"
EDGE_COLUMNS = ("sentence", "governor", "kind", "document", "split")

_MOST_CURATED = 0.8
_CURATED_WEIGHT = 1.5  # of a curated pair, over that of a sentence in its passage
_SHARES = {"passage": 0.7, "title": 0.3, "heading": 0.3}
_OTHER_STRUCTURE = 0.05
_MOST_PER_PAIR = 20  # a rare kind's pair counts at most as this many sentences
_MOST_PASSAGES = 6  # that one title or heading can say much about


@dataclass(frozen=True)
class Edges:
    """Weighted pairs. Sentences are numbers of texts."""

    sentences: Ints
    governors: Ints
    documents: Ints
    weights: NDArray[np.floating[Any]]
    in_passage: NDArray[np.bool_]  # whether the governor is a passage, or a part of one
    within: NDArray[np.bool_]  # whether the governor holds the sentence
    kinds: Ints  # places in KINDS
    wholes: Ints  # the passage that the governor is a part of, or else the governor

    def __len__(self) -> int:
        return len(self.sentences)


@dataclass(frozen=True)
class Pairs:
    texts: list[str]
    governors: list[list[int]]
    governor_documents: list[int]
    wholes: list[int]  # by governor
    documents: list[tuple[str, str, Split]]  # identity, source and split
    edges: Ints  # (pairs, EDGE_COLUMNS)

    @cached_property
    def is_passage(self) -> NDArray[np.bool_]:
        """By governor: whether it is a passage, or a part of one."""
        kinds = list(map(KINDS.index, ("passage", *STRUCTURE)))
        governors = self.edges[np.isin(self.edges[:, 2], kinds), 1]
        return np.bincount(governors, minlength=len(self.governors)) > 0

    @cached_property
    def _fit(self) -> NDArray[np.float64]:
        """By pair. "Overview" says little of what it heads, and so does a book's title."""
        sentence, governor, kind, document, _ = self.edges.T
        spread = np.ones(len(kind))
        for name in ("subject", *STRUCTURE):
            own = kind == KINDS.index(name)
            spread[own] = np.bincount(sentence[own])[sentence[own]]
        passages = np.unique(governor[kind == KINDS.index("passage")])
        homes = np.array(self.governor_documents, int)[passages]
        own = kind == KINDS.index("title")
        spread[own] = np.bincount(homes, minlength=len(self.documents))[document[own]]
        return np.asarray(_MOST_PASSAGES / spread.clip(min=_MOST_PASSAGES))

    @cached_property
    def _within(self) -> NDArray[np.bool_]:
        """By pair."""
        pairs = zip(self.edges[:, 0].tolist(), self.edges[:, 1].tolist(), strict=True)
        return np.array([text in self.governors[governor] for text, governor in pairs], bool)

    def trained_texts(self) -> set[int]:
        sentences, governors = self.edges[self.edges[:, 4] == SPLITS.index("train"), :2].T
        return set(sentences.tolist()).union(*(self.governors[n] for n in np.unique(governors)))

    def parts(self, governor: int, lead: int) -> list[int]:
        """Of a page, only `lead` sentences follow the title."""
        return self.governors[governor][: None if self.is_passage[governor] else 1 + lead]

    def written(self, governor: int, lead: int, without: int = -1) -> str:
        return as_text(self.texts[text] for text in self.parts(governor, lead) if text != without)

    def counts(self) -> dict[str, int]:
        """The training pairs of each kind."""
        found = np.bincount(self.edges[self.edges[:, 4] == 0, 2], minlength=len(KINDS))
        return dict(zip(KINDS, found.tolist(), strict=True))

    def curated_share(self) -> float:
        """The share of training that goes to curated pairs."""
        counts = self.counts()
        per_sentence = sum(counts[kind] for kind in CURATED) / max(1, counts["passage"])
        return min(_MOST_CURATED, _CURATED_WEIGHT * per_sentence)

    def weights(self, kinds: Mapping[Any, float] | None) -> dict[str, float]:
        """The weight of one pair of each kind. Without `kinds`, they follow from the corpus."""
        if kinds is not None:
            return {"label": 1.0, **kinds}
        counts, curated = self.counts(), self.curated_share()
        shares = {**dict.fromkeys(STRUCTURE, _OTHER_STRUCTURE), **_SHARES}
        fewest = max(1, counts["passage"] / _MOST_PER_PAIR)
        return {
            **dict.fromkeys(CURATED, curated / max(1, sum(counts[kind] for kind in CURATED))),
            **{k: (1 - curated) * share / max(fewest, counts[k]) for k, share in shares.items()},
        }

    def shares(self, kinds: Mapping[Any, float]) -> dict[str, float]:
        """Of the training, for each kind that gets any."""
        rows = self.edges[:, 4] == SPLITS.index("train")
        sums = np.bincount(self.edges[rows, 2], self._fit[rows], len(KINDS)).tolist()
        drawn = {kind: kinds.get(kind, 0) * total for kind, total in zip(KINDS, sums, strict=True)}
        return {kind: part / sum(drawn.values()) for kind, part in drawn.items() if part}

    def select(
        self, split: Split, kinds: Mapping[Any, float], without_sources: Collection[str] = ()
    ) -> Edges:
        """A split's pairs with their kind's weight; one that is of two kinds has the larger."""
        sentence, governor, kind, document, place = self.edges.T
        allowed = np.array([source not in without_sources for _, source, _ in self.documents])
        weight = np.array([float(kinds.get(name, 0)) for name in KINDS])[kind] * self._fit
        kept = allowed[document] & allowed[self.governor_documents][governor]
        rows = np.flatnonzero(kept & (place == SPLITS.index(split)) & (weight > 0))
        rows = rows[np.argsort(-weight[rows], kind="stable")]
        pair = sentence[rows].astype(np.int64) * len(self.governors) + governor[rows]
        rows = rows[np.unique(pair, return_index=True)[1]]
        wholes = np.array(self.wholes, np.int32)
        about = (
            self.is_passage[governor[rows]],
            self._within[rows],
            kind[rows],
            wholes[governor[rows]],
        )
        return Edges(sentence[rows], governor[rows], document[rows], weight[rows], *about)

    def for_tuning(self, kinds: Mapping[Any, float]) -> Edges:
        """The development pairs that the gate does not ask; all, in a corpus that has no such."""
        edges = self.select("dev", kinds)
        own = np.array([is_tuning(self.texts[text]) for text in edges.sentences], bool)
        return Edges(*(column[own] for column in vars(edges).values())) if own.any() else edges

    @classmethod
    def open(cls, folder: Path) -> "Pairs":
        check_format(folder, read_json(folder / HEADER)["format"], FORMAT)
        return cls(*join_shards(folder))
