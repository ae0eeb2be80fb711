"""Answers a query: identifiers first, then by meaning and by words together."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import numpy as np
from safetensors import SafetensorError

from outlinevec.errors import BadQuery, OutlinevecError
from outlinevec.index import editions, fusion
from outlinevec.index.editions import Edition
from outlinevec.index.identifiers import find_identifiers, plain
from outlinevec.index.settings import Stored, Unit, stored_for
from outlinevec.index.shown import Hit, Rows
from outlinevec.index.vectors import VectorIndex
from outlinevec.index.words import Scope, WordIndex
from outlinevec.models.embedder import Vectors, unit, version_name
from outlinevec.models.loading import load_folder

if TYPE_CHECKING:
    from outlinevec.index.reranking import Reranker

MAX_QUERY_CHARACTERS = MAX_HITS = 10_000
RERANKED = 20
_SPARE_CANDIDATES = 100
_FRAGMENT_WORDS, _FRAGMENT_WEIGHT = 3, 0.7

Identifiers = dict[str, re.Pattern[str]]


@dataclass(frozen=True)
class Wanted:
    unit: Unit = "sentence"
    per_document: int | None = None
    reranker: "Reranker | None" = None


class Layer:
    """One unit's rows, with their vectors and words."""

    def __init__(self, folder: Path, stored: Stored) -> None:
        self.stored, self.rows = stored, Rows(folder, stored)
        self.vectors = VectorIndex(editions.layer(folder, stored), self.rows.count)
        self.words = WordIndex(editions.layer(folder, stored))

    def ranked(self, query: str, vector: Vectors, depth: int, scope: Scope) -> dict[int, float]:
        """The `depth` best rows by each of meaning, words and identifiers, with their scores."""
        allowed, bm25 = self.rows.allowed(scope), self.words.best(query, depth, scope)
        found = set(bm25)
        if vector.any():
            found.update(self.vectors.nearest(vector, depth, allowed).tolist())
        for name, pattern in find_identifiers(query).items():
            likely = self.words.with_phrase(name, scope)
            found.update(islice((r for r in likely if pattern.search(self._plain(r))), depth))
        rows = np.array(sorted(found), np.int64)
        texts = list(map(self.rows.text, rows))
        if self.stored == "sentence":
            bonus = fusion.sentence_bonus(query, texts)
        else:
            bonus = fusion.passage_bonus(np.array([bm25.get(row, 0) for row in rows], np.float32))
        spread = max(self.vectors.spread(vector), fusion.LEAST_SPREAD)
        scores = self.vectors.cosines(vector, rows) + spread * bonus
        # Both scores flatter a table cell of one word that the query has too.
        least = min(_FRAGMENT_WORDS, len(plain(query).split()))
        fragments = [len(plain(text).split()) < least for text in texts]
        scores[np.array(fragments, bool) & (scores > 0)] *= _FRAGMENT_WEIGHT
        order = np.argsort(-scores, kind="stable")
        return dict(zip(rows[order].tolist(), scores[order].tolist(), strict=True))

    def in_order(
        self, ranked: dict[int, float], identifiers: Identifiers, per_document: int | None
    ) -> dict[int, list[str]]:
        """Rows with the identifiers that they hold, most first. Other texts' repeats come last."""
        exact, repeated, seen = {}, {}, set()
        for row in ranked:
            text = self._plain(row)
            exact[row] = [name for name, pattern in identifiers.items() if pattern.search(text)]
            repeated[row] = text in seen and not exact[row]
            seen.add(text)
        kept, taken = {}, Counter[int]()
        for row in sorted(ranked, key=lambda row: (-len(exact[row]), repeated[row])):
            taken[document := self.rows.document(row)] += 1
            if per_document is None or taken[document] <= per_document:
                kept[row] = exact[row]
        return kept

    def _plain(self, row: int) -> str:
        return plain(self.rows.text(row))


class Index:
    def __init__(self, folder: Path, edition: Edition) -> None:
        self.edition = edition
        self.layers = {stored: Layer(folder, stored) for stored in edition.units}
        self.model = load_folder(folder / editions.MODEL, onnx=True)
        self.model.version = self.model.version or version_name(edition.key, edition.model)

    def search(
        self, query: str, limit: int, scope: Scope, wanted: Wanted | None = None
    ) -> list[Hit]:
        check_query(query, limit, scope, wanted := wanted or Wanted())
        layer, identifiers = self.layers[stored_for(wanted.unit)], find_identifiers(query)
        per_document = 1 if wanted.unit == "document" else wanted.per_document
        vector = unit(self.model.encode_query([query]))[0]
        needed = max(limit, RERANKED if wanted.reranker else 0)
        depth = needed + _SPARE_CANDIDATES
        while True:  # a few long documents may hold all of the best rows
            scores = layer.ranked(query, vector, depth, scope)
            kept = layer.in_order(scores, identifiers, per_document)
            if len(kept) >= needed or len(scores) < depth or depth > MAX_HITS:
                break
            depth *= 4
        rows = list(kept)[:needed]
        if wanted.reranker and rows:
            texts = list(map(layer.rows.in_context, head := rows[:RERANKED]))
            scores |= _with_votes(head, scores, wanted.reranker.scores(query, texts))
            rows[:RERANKED] = sorted(head, key=lambda row: (-len(kept[row]), -scores[row]))
        return [layer.rows.hit(r, scores[r], kept[r], self.model.version) for r in rows[:limit]]


def _with_votes(rows: list[int], scores: dict[int, float], votes: Vectors) -> dict[int, float]:
    """The cross-encoder does not know the corpus, so it has half of the say. No score falls."""
    own = np.array([scores[row] for row in rows])
    raised = own + (votes - votes.min()) * own.std() / max(float(votes.std()), 1e-9)
    return dict(zip(rows, raised.tolist(), strict=True))


def check_query(query: str, limit: int, scope: Scope, wanted: Wanted) -> None:
    if not query.strip():
        raise BadQuery("the query is empty; give some words or an identifier")
    if len(query) > MAX_QUERY_CHARACTERS:
        raise BadQuery(
            f"the query has {len(query)} characters; shorten it to {MAX_QUERY_CHARACTERS}"
        )
    if wanted.unit not in get_args(Unit):
        raise BadQuery(f"there is no unit {wanted.unit!r}; use one of {', '.join(get_args(Unit))}")
    if not 1 <= limit <= MAX_HITS or (wanted.per_document is not None and wanted.per_document < 1):
        raise BadQuery(f"a number of hits must be from 1 to {MAX_HITS}")
    if scope.since and scope.until and scope.since > scope.until:
        raise BadQuery("`since` is after `until`")


def open_index(index: Path) -> Index:
    while edition := editions.read_edition(index):
        try:
            return Index(index / edition.name, edition)
        except (OutlinevecError, OSError, ValueError, SafetensorError) as error:
            if editions.read_edition(index) == edition:
                raise editions.damaged(index, error) from error
            # It was replaced while it was being opened.
    raise OutlinevecError(f"{index} holds no index; `outlinevec search` builds it")
