"""(sentence, governor) pairs, on which the pretrained families train.

A governor is a list of texts. A page is its title and then its lead sentences, so that it says
what the page is about; a heading is the title and the heading; a passage is the title, the heading
and its sentences; any other is one text.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outlinevec.corpus.pair_shards import join_shards
from outlinevec.corpus.passages import as_text
from outlinevec.corpus.recurrent.examples import Ints
from outlinevec.corpus.splits import SPLITS, Split
from outlinevec.storage import check_format, read_json

FORMAT = 3
HEADER = "pairs.json"
KINDS = ("link", "table", "title", "heading", "list", "window", "passage", "subject", "label")
"""In `passage` a sentence finds the rest of its passage, and in `subject` the title finds it."""
EDGE_COLUMNS = ("sentence", "governor", "kind", "document", "split")

CURATED = {"link": 1.0, "table": 1.0, "label": 1.0}
"""The pairs that someone chose, unlike those that every text has."""
_MOST_CURATED = 0.8
_CURATED_WEIGHT = 1.5  # of a curated pair, over that of a sentence in its passage
_SUBJECT_SHARE = 0.2


@dataclass(frozen=True)
class Edges:
    """Weighted pairs. Sentences are numbers of texts."""

    sentences: Ints
    governors: Ints
    documents: Ints
    weights: NDArray[np.floating[Any]]
    in_passage: NDArray[np.bool_]  # whether the governor is a passage, which may hold the sentence

    def __len__(self) -> int:
        return len(self.sentences)


@dataclass(frozen=True)
class Pairs:
    texts: list[str]
    governors: list[list[int]]
    governor_documents: list[int]
    documents: list[tuple[str, str, Split]]  # identity, source and split
    edges: Ints  # (pairs, EDGE_COLUMNS)

    @cached_property
    def is_passage(self) -> NDArray[np.bool_]:
        """By governor."""
        governors = self.edges[self.edges[:, 2] == KINDS.index("passage"), 1]
        return np.bincount(governors, minlength=len(self.governors)) > 0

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
        counts, share = self.counts(), self.curated_share()
        return {
            **dict.fromkeys(CURATED, share / max(1, sum(counts[kind] for kind in CURATED))),
            "passage": (1 - share) * (1 - _SUBJECT_SHARE) / max(1, counts["passage"]),
            "subject": (1 - share) * _SUBJECT_SHARE / max(1, counts["subject"]),
        }

    def select(
        self, split: Split, kinds: Mapping[Any, float], without_sources: Collection[str] = ()
    ) -> Edges:
        """A split's pairs with their kind's weight; one that is of two kinds has the larger."""
        sentence, governor, kind, document, place = self.edges.T
        allowed = np.array([source not in without_sources for _, source, _ in self.documents])
        weight = np.array([float(kinds.get(name, 0)) for name in KINDS])[kind]
        kept = allowed[document] & allowed[self.governor_documents][governor]
        rows = np.flatnonzero(kept & (place == SPLITS.index(split)) & (weight > 0))
        rows = rows[np.argsort(-weight[rows], kind="stable")]
        pair = sentence[rows].astype(np.int64) * len(self.governors) + governor[rows]
        rows = rows[np.unique(pair, return_index=True)[1]]
        in_passage = self.is_passage[governor[rows]]
        return Edges(sentence[rows], governor[rows], document[rows], weight[rows], in_passage)

    @classmethod
    def open(cls, folder: Path) -> "Pairs":
        check_format(folder, read_json(folder / HEADER)["format"], FORMAT)
        return cls(*join_shards(folder))
