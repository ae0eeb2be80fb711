"""Answers a query: identifiers first, then by meaning and by words together."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import numpy as np
from safetensors import SafetensorError

from outlinevec.errors import BadQuery, OutlinevecError
from outlinevec.index import fusion
from outlinevec.index.header import MODEL, WORDS, Header, damaged, read_header
from outlinevec.index.hits import Hit, Rows
from outlinevec.index.identifiers import find_identifiers, plain
from outlinevec.index.settings import Stored, Unit, stored_for
from outlinevec.index.vectors import VectorIndex
from outlinevec.index.withdrawals import Withdrawn
from outlinevec.index.words import Scope, WordIndex, phrase_of
from outlinevec.models.embedder import Vectors, unit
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


class UnitIndex:
    """One unit's rows, with their words and, unless the index has no model, their vectors."""

    def __init__(
        self, folder: Path, stored: Stored, hidden: Collection[str] = (), *, has_vectors: bool
    ) -> None:
        home = folder / stored
        self.stored, self.rows, self.words = stored, Rows(folder, stored, hidden), WordIndex(home)
        if len(self.words.rows) != self.rows.count:
            raise ValueError("its words are not those of its documents")
        self.vectors = (
            VectorIndex(home, self.rows.count) if has_vectors and self.rows.count else None
        )

    def ranked(
        self, query: str, vector: Vectors, identifiers: Identifiers, depth: int, scope: Scope
    ) -> dict[int, float]:
        """The `depth` best rows by each of meaning, words and identifiers, with their scores."""
        allowed = self.rows.allowed(scope)

        def shown(rows: Iterable[int]) -> Iterator[int]:
            return (row for row in rows if allowed is None or allowed[row])

        bm25 = self.words.best(query, depth + self.rows.hidden, scope)
        found = set(islice(shown(bm25), depth))
        if self.vectors and vector.any():
            found.update(self.vectors.nearest(vector, depth, allowed).tolist())
        found.update(self._holding(identifiers, depth, scope, shown))
        rows = np.array(sorted(found), np.int64)
        texts = list(map(self.rows.text, rows))
        matches = np.array([bm25.get(row, 0) for row in rows], np.float32)
        if self.stored == "sentence":
            bonus = fusion.sentence_bonus(query, texts)
        else:
            bonus = fusion.passage_bonus(matches)
        if self.vectors:
            spread = max(self.vectors.spread(vector), fusion.LEAST_SPREAD)
            scores = self.vectors.cosines(vector, rows) + spread * bonus
        else:
            scores = bonus + matches
        # Both scores flatter a table cell of one word that the query has too.
        least = min(_FRAGMENT_WORDS, len(plain(query).split()))
        fragments = [len(plain(text).split()) < least for text in texts]
        scores[np.array(fragments, bool) & (scores > 0)] *= _FRAGMENT_WEIGHT
        order = np.argsort(-scores, kind="stable")
        return dict(zip(rows[order].tolist(), scores[order].tolist(), strict=True))

    def _holding(
        self,
        identifiers: Identifiers,
        depth: int,
        scope: Scope,
        shown: Callable[[Iterable[int]], Iterator[int]],
    ) -> Iterator[int]:
        """Identifiers that differ only in punctuation share one pass over the likely rows."""
        alike = defaultdict[tuple[str, ...], Identifiers](dict)
        for name, pattern in identifiers.items():
            alike[phrase_of(name)][name] = pattern
        for phrase, sought in alike.items():
            counts = Counter[str]()
            for row in shown(self.words.with_phrase(phrase, scope)):
                for name in _held(sought, self._plain(row)):
                    yield row
                    counts[name] += 1
                    if counts[name] == depth:
                        del sought[name]
                if not sought:
                    break

    def in_order(
        self, ranked: dict[int, float], identifiers: Identifiers, per_document: int | None
    ) -> dict[int, list[str]]:
        """Rows with the identifiers that they hold, most first. Other texts' repeats come last."""
        exact, repeated, seen = {}, {}, set()
        for row in ranked:
            text = self._plain(row)
            exact[row] = _held(identifiers, text)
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


def _held(identifiers: Identifiers, text: str) -> list[str]:
    return [name for name, pattern in identifiers.items() if name in text and pattern.search(text)]


class Index:
    """It has no `model` while that is out of service, and then answers by words alone."""

    def __init__(self, index: Path, header: Header, withdrawn: Withdrawn) -> None:
        self.header, self.key, folder = header, header.key, index / header.name
        self.version = header.model_version(index)
        if self.version in withdrawn.models:
            self.key = self.version = WORDS
        has_model = self.key != WORDS
        self.units = {
            stored: UnitIndex(folder, stored, withdrawn.documents, has_vectors=has_model)
            for stored in header.units
        }
        self.model = load_folder(folder / MODEL, onnx=True) if has_model else None
        if self.model:
            self.model.version = self.version

    def search(
        self, query: str, limit: int, scope: Scope, wanted: Wanted | None = None
    ) -> list[Hit]:
        check_query(query, limit, scope, wanted := wanted or Wanted())
        searched, identifiers = self.units[stored_for(wanted.unit)], find_identifiers(query)
        per_document = 1 if wanted.unit == "document" else wanted.per_document
        vector = (
            unit(self.model.encode_query([query]))[0] if self.model else np.zeros(0, np.float32)
        )
        needed = max(limit, RERANKED if wanted.reranker else 0)
        depth = needed + _SPARE_CANDIDATES
        while True:  # a few long documents may hold all of the best rows
            scores = searched.ranked(query, vector, identifiers, depth, scope)
            kept = searched.in_order(scores, identifiers, per_document)
            if len(kept) >= needed or len(scores) < depth or depth > MAX_HITS:
                break
            depth *= 4
        rows = list(kept)[:needed]
        if wanted.reranker and rows:
            texts = list(map(searched.rows.in_context, head := rows[:RERANKED]))
            scores |= _with_votes(head, scores, wanted.reranker.scores(query, texts))
            rows[:RERANKED] = sorted(head, key=lambda row: (-len(kept[row]), -scores[row]))
        return [searched.rows.hit(r, scores[r], kept[r], self.version) for r in rows[:limit]]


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


def open_index(index: Path, withdrawn: Withdrawn | None = None) -> Index:
    while header := read_header(index):
        try:
            return Index(index, header, withdrawn or Withdrawn())
        except (OutlinevecError, OSError, ValueError, SafetensorError) as error:
            if read_header(index) == header:
                raise damaged(index, error) from error
            # It was replaced while it was being opened.
    raise OutlinevecError(f"{index} holds no index; `outlinevec search` builds it")
