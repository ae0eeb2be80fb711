"""The index's passages as they are shown: their text, and where in which document they stand."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from outlinevec.errors import BadQuery
from outlinevec.index.scope import UNMARKED, Scope
from outlinevec.index.tables import Row, map_table, unpacked

Numbers = NDArray[np.int64]
_EXCERPT_WORDS = 25
_CITED = ["document", "title", "source", "date", "url", "marking"]


@dataclass(frozen=True)
class Hit:
    """One result of a search.

    Attributes:
        text: The passage or sentence that was found.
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
        excerpt: The sentence that matches best, with enough of its passage to be read.
        weak: Whether nothing that was searched matches the query well, this hit included.
        expanded: The other names, such as an actor's aliases, that were searched for too.
        best: The place in the document of the sentence that matches best.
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
    excerpt: str = ""
    weak: bool = False
    expanded: list[str] = field(default_factory=list)
    best: int = 0


class Rows:
    """A row is a passage. `hidden` documents are in the files, and may not be shown."""

    def __init__(self, folder: Path, hidden: Collection[str] = ()) -> None:
        self._documents, self._hidden = map_table(folder, "documents"), hidden
        self._passages = map_table(folder, "passages")
        self._columns = self._passages.columns
        self._sizes = np.array(self._documents["rows"].to_pylist(), np.int64)
        self.starts = np.cumsum([0, *self._sizes])  # each document's first row, and the end
        self.count = len(self._passages)
        self._days = np.array(self._documents["day"].to_pylist())
        self._shown = ~self._among("document", hidden)
        self.hidden = int(self._sizes[~self._shown].sum())

    @property
    def undated(self) -> int:
        return int((self._days == 0).sum())

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: n for n, name in enumerate(self._documents["document"].to_pylist())}

    def _among(self, column: str, values: Collection[str | None]) -> NDArray[np.bool_]:
        """By document."""
        if not values:
            return np.zeros(len(self._sizes), bool)
        coded = self._documents[column].combine_chunks().dictionary_encode(null_encoding="encode")
        wanted = np.array([name in values for name in coded.dictionary.to_pylist()], bool)
        return np.asarray(wanted[coded.indices.to_numpy()])

    def allowed(self, scope: Scope) -> NDArray[np.bool_] | None:
        """By row; None for all."""
        if scope == Scope() and not self.hidden:
            return None
        return np.repeat(self.within(scope), self._sizes)

    def within(self, scope: Scope) -> NDArray[np.bool_]:
        """By document."""
        kept = self._shown.copy()
        if sources := set(scope.sources):
            known = self._documents["source"].unique().to_pylist()
            if unknown := sources.difference(known):
                names = ", ".join(sorted(known))
                raise BadQuery(f"the index has no source {min(unknown)!r:.100}; it has {names}")
            kept &= self._among("source", sources)
        if scope.markings:
            kept &= self._among("marking", {None if m == UNMARKED else m for m in scope.labels})
        if scope.documents is not None:
            kept &= self._among("document", set(scope.documents))
        if days := scope.days:
            kept &= (days[0] <= self._days) & (self._days <= days[1])
        return kept

    def listed(self, scope: Scope) -> list[dict[str, Any]]:
        return list(self._documents.select(_CITED).filter(self.within(scope)).to_pylist())

    def cited(self, document: int) -> dict[str, Any]:
        return dict(self._documents.select(_CITED).slice(document, 1).to_pylist()[0])

    def governors(self, document: int) -> list[tuple[int, str, int | str, str | None]]:
        return unpacked(self._documents["governors"][document].as_py())

    def text_sizes(self) -> NDArray[np.float32]:
        """By row, in bytes. From Arrow's offsets, since its own functions would import pandas."""
        shards = filter(len, self._passages["text"].chunks)
        offsets = (np.frombuffer(one.buffers()[1], np.int32, len(one) + 1) for one in shards)
        return np.concatenate(list(map(np.diff, offsets)), dtype=np.float32)

    def of_document(self, identity: str) -> range:
        """Empty if it is unknown or hidden."""
        if identity in self._hidden or (number := self._numbers.get(identity)) is None:
            return range(0)
        return range(*self.starts[number : number + 2])

    def of_sentences(self, rows: Numbers, sentences: Numbers) -> tuple[Numbers, Numbers]:
        """From any row of a sentence's document to its own row, and its place in that passage."""
        sought = self._starts_in_documents[rows] >> 32 << 32 | sentences
        own = self._starts_in_documents.searchsorted(sought, "right") - 1
        return own, sought - self._starts_in_documents[own]

    @cached_property
    def _starts_in_documents(self) -> Numbers:
        """By row, its document's number in the upper bits, and its first sentence's place."""
        documents = np.repeat(np.arange(len(self._sizes)), self._sizes)
        return np.asarray(documents << 32 | self._passages["start"].to_numpy())

    def document(self, row: int) -> int:
        return int(self.starts.searchsorted(row, "right")) - 1

    def passage(self, row: int, *, headings: bool = True) -> Row:
        """The headings take half of the time, and ranking does without them."""
        text, start, sentences, roles, paths = (column[row] for column in self._columns)
        lists = sentences.values.to_pylist(), roles.values.to_pylist()
        return Row(text.as_py(), start.as_py(), *lists, paths.as_py() if headings else [])

    def start(self, row: int) -> int:
        """Its first sentence's place in the document."""
        return int(self._passages["start"][row].as_py())

    def text(self, row: int) -> str:
        """The document's own words, with the headings that open the passage."""
        return " ".join(self._passages["sentences"][row].values.to_pylist())

    def as_read(self, row: int) -> str:
        """What the model reads."""
        return str(self._passages["text"][row].as_py())

    def all_as_read(self) -> Iterator[list[str]]:
        """Shard by shard."""
        return (texts.to_pylist() for texts in self._passages["text"].chunks)

    def hit(
        self,
        row: int,
        score: float,
        exact: list[str],
        model: str,
        best: int | None = None,
        *,
        whole: bool = True,
    ) -> Hit:
        """`best` is the place in the passage of the sentence that matches best.

        Unless the hit is the `whole` passage, it is that sentence.
        """
        passage = self.passage(row)
        best = passage.body.start if best is None else best
        shown = passage.body if whole else range(best, best + 1)
        return Hit(
            text=_as_lines(passage, shown),
            score=round(score, 4),
            exact=exact,
            index=passage.start + shown.start,
            role=passage.roles[shown.start],
            headings=passage.headings[shown.start],
            model=model,
            best=passage.start + best,
            excerpt=_as_lines(passage, _around(passage, best)),
            **self.cited(self.document(row)),
        )


def _around(passage: Row, best: int) -> range:
    """A sentence, with those after it and then those before it, until there is enough to read."""
    sizes = [len(text.split()) for text in passage.sentences]
    first, start, stop = min(best, passage.body.start), best, best + 1
    while sum(sizes[start:stop]) < _EXCERPT_WORDS and (start > first or stop < len(sizes)):
        if stop < len(sizes) and (start == first or stop - best <= best - start + 1):
            stop += 1
        else:
            start -= 1
    return range(start, stop)


def _as_lines(passage: Row, places: range) -> str:
    """Prose runs on; list items, cells and listings have a line each."""
    runs = groupby(places, lambda place: passage.roles[place] == "body")
    return "\n".join(
        (" " if prose else "\n").join(passage.sentences[place] for place in run)
        for prose, run in runs
    )
