"""BM25 and phrases, by tantivy. Queries are built from terms, so no text is ever query syntax."""

import math
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import tantivy
from numpy.typing import NDArray
from tantivy import Filter, Occur, Query

from outlinevec.index.identifiers import plain

_WORDS, _ROWS = "words", "word_rows.i64"
_FIRST_PAGE = 200
_LONGEST_PHRASE = 32  # terms, for each of which tantivy opens a list of positions
_ANALYZER = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    .filter(Filter.remove_long(1000))
    .filter(Filter.ascii_fold())
    .filter(Filter.stemmer("english"))
    .build()
)
# These are indexed, since an address may hold them, but they only slow a ranking down.
_COMMON = frozenset(
    _ANALYZER.analyze(
        "a an and are as at be by for from has have in is it of on or s that the this to was with"
    )
)


@dataclass(frozen=True)
class Scope:
    """Which documents may be found. Both dates are included, and either leaves out the undated."""

    sources: Sequence[str] = ()
    since: date | None = None
    until: date | None = None

    @property
    def days(self) -> tuple[int, int] | None:
        if not (self.since or self.until):
            return None
        return (self.since or date.min).toordinal(), (self.until or date.max).toordinal()


def terms_of(text: str) -> list[str]:
    return _ANALYZER.analyze(plain(text))


def telling_terms(text: str) -> list[str]:
    terms = list(dict.fromkeys(terms_of(text)))
    return [term for term in terms if term not in _COMMON] or terms


def phrase_of(text: str) -> tuple[str, ...]:
    """The first terms of `plain` text."""
    return tuple(_ANALYZER.analyze(text)[:_LONGEST_PHRASE])


class WordWriter:
    """Texts are numbered as they are added, and keep their number when the index is updated."""

    def __init__(self, writer: tantivy.IndexWriter, former_rows: NDArray[np.int64]) -> None:
        self._writer, self._count = writer, len(former_rows)
        self._former = np.argsort(former_rows)
        self.numbers = [np.empty(0, np.int64)]  # by row

    def keep(self, former_rows: slice) -> None:
        """The next rows are these of the former index."""
        self.numbers.append(self._former[former_rows])

    def add(self, texts: Sequence[str], source: str, day: int) -> None:
        self.numbers.append(np.arange(self._count, self._count + len(texts)))
        for text in texts:
            self._add(text, source, day)
            self._count += 1

    def _add(self, text: str, source: str, day: int) -> None:
        document = tantivy.Document()
        document.add_integer("row", self._count)
        document.add_integer("day", day)
        document.add_text("source", source)
        document.add_text("text", plain(text))
        self._writer.add_document(document)


@contextmanager
def writing_words(folder: Path, former: Path | None = None) -> Iterator[WordWriter]:
    """Every text of a `former` folder must be kept: BM25 would go on counting a deleted one."""
    schema = tantivy.SchemaBuilder()
    schema.add_integer_field("row", fast=True)
    schema.add_integer_field("day", fast=True)
    schema.add_text_field("source", tokenizer_name="raw", index_option="basic")
    schema.add_text_field("text", tokenizer_name=_WORDS)
    if former:
        shutil.copytree(former / _WORDS, folder / _WORDS)
    else:
        (folder / _WORDS).mkdir()
    index = tantivy.Index(schema.build(), str(folder / _WORDS))
    index.config_reader("manual")
    index.register_tokenizer(_WORDS, _ANALYZER)
    writer = index.writer(num_threads=1)
    try:
        yield (words := WordWriter(writer, WordIndex(former).rows if former else np.arange(0)))
        writer.commit()
        np.argsort(np.concatenate(words.numbers)).tofile(folder / _ROWS)
    finally:
        writer.wait_merging_threads()


class WordIndex:
    def __init__(self, folder: Path) -> None:
        place = folder / _WORDS
        if not os.access(place, os.W_OK):  # even a reader takes a lock file there
            self._links = TemporaryDirectory()
            for file in place.resolve().iterdir():
                if file.suffix != ".lock":
                    Path(self._links.name, file.name).symlink_to(file)
            place = Path(self._links.name)
        index = tantivy.Index.open(str(place))
        index.config_reader("manual")
        self._schema, self._searcher = index.schema, index.searcher()
        self.rows = np.arange(self._searcher.num_docs)  # by the number of each text
        if len(self.rows):
            self.rows = np.asarray(np.memmap(folder / _ROWS, np.int64, "r", shape=len(self.rows)))

    def best(self, text: str, count: int, scope: Scope) -> dict[int, float]:
        """By row, BM25 as a share of what a row of average length with every word scores."""
        telling = telling_terms(text)
        query = Query.boolean_query([(Occur.Should, self._term(term)) for term in telling])
        total = self._searcher.num_docs
        counts = (self._searcher.doc_freq("text", term) for term in telling)
        full = sum(math.log((total + 1) / (n + 0.5)) for n in counts if n)
        found = self._page(self._within(scope, query), 0, count)
        return {row: score / full for row, score in found.items()}

    def with_phrase(self, terms: Sequence[str], scope: Scope) -> Iterator[int]:
        """Every row that has these terms in a row, best first."""
        if not terms:
            return
        query = self._within(
            scope,
            Query.phrase_query(self._schema, "text", [*terms])
            if len(terms) > 1
            else self._term(terms[0]),
        )
        start, count = 0, _FIRST_PAGE
        while len(page := self._page(query, start, count)) == count:
            yield from page
            start, count = start + count, 4 * count
        yield from page

    def _term(self, term: str) -> Query:
        return Query.term_query(self._schema, "text", term, "freq")

    def _within(self, scope: Scope, query: Query) -> Query:
        tests = []
        if scope.sources:
            tests.append(Query.term_set_query(self._schema, "source", list(set(scope.sources))))
        if days := scope.days:
            tests.append(Query.range_query(self._schema, "day", tantivy.FieldType.Integer, *days))
        unscored = [(Occur.Must, Query.const_score_query(test, 0)) for test in tests]
        return Query.boolean_query([(Occur.Must, query), *unscored]) if tests else query

    def _page(self, query: Query, start: int, count: int) -> dict[int, float]:
        most = min(count, len(self.rows) + 1)
        hits = self._searcher.search(query, most, count=False, offset=start).hits
        found: list[Any] = self._searcher.fast_field_values("row", [place for _, place in hits])
        return {int(self.rows[n]): score for n, (score, _) in zip(found, hits, strict=True)}
