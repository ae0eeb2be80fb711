"""Answers a query: identifiers first, then by meaning and by words together."""

import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError

from outlinevec.errors import OutlinevecError
from outlinevec.index import editions
from outlinevec.index.editions import Edition
from outlinevec.index.identifiers import find_identifiers, plain
from outlinevec.index.vectors import VectorIndex
from outlinevec.index.words import Scope, WordIndex
from outlinevec.models.embedder import unit
from outlinevec.models.loading import load_folder

MAX_QUERY_CHARACTERS = 10_000
WORDS_SHARE = 0.5
_SPARE_CANDIDATES = 100
_FRAGMENT_WORDS, _FRAGMENT_WEIGHT = 3, 0.7


@dataclass(frozen=True)
class Hit:
    """`index` counts the document's sentences. `exact` has the query's identifiers in `text`."""

    text: str
    score: float
    exact: list[str]
    document: str
    index: int
    role: str
    title: str
    headings: list[str]
    source: str
    date: str | None
    url: str | None


class Index:
    def __init__(self, folder: Path, edition: Edition) -> None:
        self.edition = edition
        self.vectors = VectorIndex(folder, edition.sentences)
        self._words = WordIndex(folder)
        self._documents = editions.map_table(folder, "documents")
        self._sentences = editions.map_table(folder, "sentences")
        self._texts = self._sentences["text"]
        self._sizes = np.array(self._documents["rows"].to_pylist())
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._days = np.array(self._documents["day"].to_pylist())
        self._sources = np.array(self._documents["source"].to_pylist())
        self.model = load_folder(folder / editions.MODEL)

    @property
    def undated(self) -> int:
        return int((self._days == 0).sum())

    def search(self, query: str, limit: int, scope: Scope) -> list[Hit]:
        check_query(query)
        depth, allowed = limit + _SPARE_CANDIDATES, self.allowed(scope)
        vector = unit(self.model.encode_query([query]))[0]
        identifiers = find_identifiers(query)
        bm25 = self._words.best(query, depth, scope)
        found = set(bm25)
        if vector.any():
            found.update(self.vectors.nearest(vector, depth, allowed).tolist())
        for name, pattern in identifiers.items():
            likely = self._words.with_phrase(name, scope)
            found.update(islice((r for r in likely if pattern.search(self._plain(r))), depth))
        if not found:
            return []

        rows = np.array(sorted(found))
        by_meaning = self.vectors.cosines(vector, rows)
        # Squared, so that having every word counts for much, and a few of many for little.
        by_words = np.minimum([bm25.get(row, 0.0) for row in rows], 1) ** 2
        scores = (1 - WORDS_SHARE) * by_meaning + WORDS_SHARE * by_words
        # Both scores flatter a table cell of one word that the query has too.
        least = min(_FRAGMENT_WORDS, len(plain(query).split()))
        scores[[len(self._plain(row).split()) < least for row in rows]] *= _FRAGMENT_WEIGHT
        order = np.argsort(-scores, kind="stable")
        ranked = dict(zip(rows[order].tolist(), scores[order].tolist(), strict=True))
        return self._first(ranked, identifiers, limit)

    def allowed(self, scope: Scope) -> NDArray[np.bool_] | None:
        """By row; None for all."""
        if not scope.sources and not scope.days:
            return None
        kept = np.ones(len(self._sizes), bool)
        if scope.sources:
            if unknown := [name for name in scope.sources if name not in self._sources]:
                names = ", ".join(np.unique(self._sources))
                raise OutlinevecError(f"the index has no source {unknown[0]!r}; it has {names}")
            kept &= np.isin(self._sources, scope.sources)
        if days := scope.days:
            kept &= (days[0] <= self._days) & (self._days <= days[1])
        return np.repeat(kept, self._sizes)

    def _first(
        self, ranked: dict[int, float], identifiers: dict[str, re.Pattern[str]], limit: int
    ) -> list[Hit]:
        """Most identifiers first. Without any, a text's repeats come after all the other texts."""
        exact, repeated, seen = {}, {}, set()
        for row in ranked:
            text = self._plain(row)
            exact[row] = [name for name, pattern in identifiers.items() if pattern.search(text)]
            repeated[row] = text in seen and not exact[row]
            seen.add(text)
        rows = sorted(ranked, key=lambda row: (-len(exact[row]), repeated[row]))
        return [self._hit(row, ranked[row], exact[row]) for row in rows[:limit]]

    def _plain(self, row: int) -> str:
        return plain(self._texts[row].as_py())

    def _hit(self, row: int, score: float, exact: list[str]) -> Hit:
        place = int(np.searchsorted(self._starts, row, "right")) - 1
        shown = self._documents.select(["document", "title", "source", "date", "url"])
        return Hit(
            score=round(score, 4),
            exact=exact,
            index=row - int(self._starts[place]),
            **shown.slice(place, 1).to_pylist()[0],
            **self._sentences.slice(row, 1).to_pylist()[0],
        )


def check_query(query: str) -> None:
    if not query.strip():
        raise OutlinevecError("the query is empty; give some words or an identifier")
    if len(query) > MAX_QUERY_CHARACTERS:
        raise OutlinevecError(
            f"the query has {len(query)} characters; shorten it to {MAX_QUERY_CHARACTERS}"
        )


def open_index(index: Path) -> Index:
    while edition := editions.read_edition(index):
        try:
            return Index(index / edition.name, edition)
        except (OutlinevecError, OSError, ValueError, SafetensorError) as error:
            if editions.read_edition(index) == edition:
                raise editions.damaged(index, error) from error
            # It was replaced while it was being opened.
    raise OutlinevecError(f"{index} holds no index; `outlinevec search` builds it")
