"""A unit's rows as they are shown: their text, and where in which document they stand."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outlinevec.errors import BadQuery
from outlinevec.index import passages
from outlinevec.index.settings import Stored
from outlinevec.index.tables import map_table
from outlinevec.index.words import Scope

SPANS = "spans.i32"  # how many sentences each row has


@dataclass(frozen=True)
class Hit:
    """One result of a search.

    Attributes:
        text: The sentence or passage that was found.
        score: Its cosine with the query, plus a bonus for shared words. Higher is better.
        exact: The query's identifiers, such as CVE ids, that it holds. Such hits come first.
        document: The identity of its document, which is a URL or a path.
        index: The place of its first sentence in the document, counted from 0.
        role: The role of that sentence, such as `body`, `list_item` or `table`.
        title: The document's title.
        headings: The headings above it, outermost first.
        source: The name of the source that the document came from.
        date: The document's date as YYYY-MM-DD, if it has one.
        url: The document's address, if it has one.
        model: The exact name of the model version that found it. It is `words` while the index
            has no model, and the score then counts only words.
        marking: The document's TLP marking, such as `TLP:AMBER`, if it has one.
    """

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
    model: str
    marking: str | None = None


class Rows:
    def __init__(self, folder: Path, stored: Stored, hidden: Collection[str] = ()) -> None:
        self._documents = map_table(folder, "documents")
        self._sentences = map_table(folder, "sentences").drop_columns("subjects")
        self._texts = self._sentences["text"]
        spans = np.fromfile(folder / stored / SPANS, np.int32)
        self._firsts = np.cumsum(np.pad(spans, (1, 0)))  # each row's first sentence
        opening = np.cumsum([0, *self._documents["rows"].to_pylist()])
        self.starts = self._firsts.searchsorted(opening)  # each document's first row, and the end
        self._sizes, self.count = np.diff(self.starts), len(spans)
        self._days = np.array(self._documents["day"].to_pylist())
        sources = self._documents["source"].combine_chunks().dictionary_encode()
        self._sources = {name: n for n, name in enumerate(sources.dictionary.to_pylist())}
        self._source_numbers = sources.indices.to_numpy()
        self._shown = np.ones(len(self._sizes), bool)
        if hidden:
            self._shown[:] = [one not in hidden for one in self._documents["document"].to_pylist()]
        self.hidden = int(self._sizes[~self._shown].sum())

    @property
    def undated(self) -> int:
        return int((self._days == 0).sum())

    def allowed(self, scope: Scope) -> NDArray[np.bool_] | None:
        """By row; None for all."""
        if not (scope.sources or scope.days or self.hidden):
            return None
        kept = self._shown.copy()
        if scope.sources:
            kept &= np.isin(self._source_numbers, list(set(map(self._source, scope.sources))))
        if days := scope.days:
            kept &= (days[0] <= self._days) & (self._days <= days[1])
        return np.repeat(kept, self._sizes)

    def _source(self, name: str) -> int:
        if name not in self._sources:
            names = ", ".join(sorted(self._sources))
            raise BadQuery(f"the index has no source {name!r:.100}; it has {names}")
        return self._sources[name]

    def document(self, row: int) -> int:
        return int(self.starts.searchsorted(row, "right")) - 1

    def text(self, row: int) -> str:
        """With the headings that open it."""
        start, end = self._firsts[row : row + 2]
        return " ".join(self._texts.slice(start, end - start).to_pylist())

    def in_context(self, row: int) -> str:
        hit = self.hit(row, 0, [], "")
        return passages.under([hit.title, *hit.headings[-2:]], [hit.text])

    def hit(self, row: int, score: float, exact: list[str], model: str) -> Hit:
        place, (start, end) = self.document(row), self._firsts[row : row + 2]
        about = self._documents.select(["document", "title", "source", "date", "url", "marking"])
        sentences: list[dict[str, Any]] = self._sentences.slice(start, end - start).to_pylist()
        opening = passages.opening([s["role"] for s in sentences])
        body = sentences[opening:]
        return Hit(
            text=passages.as_lines([(s["role"], s["text"]) for s in body]),
            score=round(score, 4),
            exact=exact,
            index=int(start + opening - self._firsts[self.starts[place]]),
            role=body[0]["role"],
            headings=body[0]["headings"],
            model=model,
            **about.slice(place, 1).to_pylist()[0],
        )
