"""BM25 and phrases, by tantivy. Queries are built from terms, so no text is ever query syntax."""

import math
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import tantivy
from numpy.typing import NDArray
from tantivy import Filter, Occur, Query, TextAnalyzerBuilder, Tokenizer

from outlinevec.index.scope import UNMARKED, Scope
from outlinevec.index.tables import Key, Row, map_table
from outlinevec.spelling import plain
from outlinevec.stems import Language
from outlinevec.storage import read_json, write_json

_WORDS, _ROWS, _LANGUAGE = "words", "word_rows.i64", "language.json"
_FIRST_PAGE = 200
_LONGEST_PHRASE = 32  # terms, for each of which tantivy opens a list of positions
# `stems` are ranked. `pieces` are all runs of letters and digits, in which identifiers are sought.
_STEMS, _PIECES = "stems", "pieces"
_ANALYZERS = {
    name: TextAnalyzerBuilder(cut)
    .filter(Filter.remove_long(1000))
    .filter(Filter.ascii_fold())
    .build()
    for name, cut in ((_STEMS, Tokenizer.whitespace()), (_PIECES, Tokenizer.simple()))
}


def phrase_of(text: str) -> tuple[str, ...]:
    """The first pieces of `plain` text."""
    return tuple(_ANALYZERS[_PIECES].analyze(text)[:_LONGEST_PHRASE])


def _stems(language: Language, text: str) -> list[str]:
    """As the index has them, without accents."""
    stems = language.stems(text)
    return stems if text.isascii() else _ANALYZERS[_STEMS].analyze(" ".join(stems))


def read_language(folder: Path) -> Language:
    return Language(**read_json(folder / _LANGUAGE))


def write_stems(folder: Path, documents: Iterable[Any], former: Path | None) -> None:
    """So that a search stems only its query. A document is its former rows, or its passages."""
    language = read_language(folder)
    had: Any = map_table(former, _STEMS)[_STEMS] if former else None

    def lines(passage: Row) -> str:
        above = passage.text.removesuffix(" ".join(passage.sentences[passage.body.start :]))
        return "\n".join(" ".join(_stems(language, text)) for text in (above, *passage.sentences))

    parts = [pa.array([], pa.large_string())]
    for one in documents:
        if isinstance(one, slice):
            parts += had[one].chunks
        else:
            parts.append(pa.array([lines(Row(**row)) for row in one.to_pylist()], parts[0].type))
    table = pa.table({_STEMS: pa.concat_arrays(parts)})
    with pa.ipc.new_file(str(folder / f"{_STEMS}.arrow"), table.schema) as file:
        file.write_table(table)


class WordWriter:
    """Texts are numbered as they are added, and keep their number when the index is updated."""

    def __init__(
        self, writer: tantivy.IndexWriter, language: Language, former_rows: NDArray[np.int64]
    ) -> None:
        self._writer, self._language, self._count = writer, language, len(former_rows)
        self._former = np.argsort(former_rows)
        self.numbers = [np.empty(0, np.int64)]  # by row

    def keep(self, former_rows: slice) -> None:
        """The next rows are these of the former index."""
        self.numbers.append(self._former[former_rows])

    def add(self, texts: Sequence[str], key: Key) -> None:
        self.numbers.append(np.arange(self._count, self._count + len(texts)))
        for text in texts:
            self._add(text, key)
            self._count += 1

    def _add(self, text: str, key: Key) -> None:
        document = tantivy.Document()
        document.add_integer("row", self._count)
        document.add_integer("day", key.day)
        document.add_text("source", key.source)
        document.add_text("marking", key.marking or UNMARKED)
        document.add_text("document", key.document)
        document.add_text(_STEMS, " ".join(self._language.stems(text)))
        document.add_text(_PIECES, plain(text))
        self._writer.add_document(document)


@contextmanager
def writing_words(folder: Path, language: Language, former: Path | None) -> Iterator[WordWriter]:
    """Every text of a `former` folder must be kept: BM25 would go on counting a deleted one."""
    schema = tantivy.SchemaBuilder()
    schema.add_integer_field("row", fast=True)
    schema.add_integer_field("day", fast=True)
    for name in ("source", "marking", "document"):
        schema.add_text_field(name, tokenizer_name="raw", index_option="basic")
    schema.add_text_field(_STEMS, tokenizer_name=_STEMS, index_option="freq")
    schema.add_text_field(_PIECES, tokenizer_name=_PIECES)
    if former:
        shutil.copytree(former / _WORDS, folder / _WORDS)
    else:
        (folder / _WORDS).mkdir()
    stop_words = sorted(language.stop_words)
    write_json(folder / _LANGUAGE, {"name": language.name, "stop_words": stop_words})
    index = tantivy.Index(schema.build(), str(folder / _WORDS))
    index.config_reader("manual")
    for name, analyzer in _ANALYZERS.items():
        index.register_tokenizer(name, analyzer)
    writer = index.writer(num_threads=1)
    try:
        kept = WordIndex(former).rows if former else np.arange(0)
        yield (words := WordWriter(writer, language, kept))
        writer.commit()
        np.argsort(np.concatenate(words.numbers)).tofile(folder / _ROWS)
    finally:
        writer.wait_merging_threads()


class WordIndex:
    def __init__(self, folder: Path) -> None:
        place, self._language = folder / _WORDS, read_language(folder)
        if not os.access(place, os.W_OK):  # even a reader takes a lock file there
            self._links = TemporaryDirectory()
            for file in place.resolve().iterdir():
                if file.suffix != ".lock":
                    Path(self._links.name, file.name).symlink_to(file)
            place = Path(self._links.name)
        self._stored = map_table(folder, _STEMS)[_STEMS]
        index = tantivy.Index.open(str(place))
        index.config_reader("manual")
        self._schema, self._searcher = index.schema, index.searcher()
        self.rows = np.arange(self._searcher.num_docs)  # by the number of each text
        if len(self.rows):
            self.rows = np.asarray(np.memmap(folder / _ROWS, np.int64, "r", shape=len(self.rows)))

    def stems(self, text: str) -> list[str]:
        return _stems(self._language, text)

    def stems_of(self, row: int) -> list[list[str]]:
        """Those of what is read above the passage, and then those of each of its sentences."""
        return list(map(str.split, self._stored[row].as_py().split("\n")))

    def rarity(self, stem: str, field: str = _STEMS) -> tuple[float, bool]:
        """Its inverse document frequency, and whether any passage has it."""
        count = self._searcher.doc_freq(field, stem)
        return math.log((len(self.rows) + 1) / (count + 0.5)), count > 0

    def best(self, text: str, count: int, scope: Scope) -> dict[int, float]:
        """By row, BM25 as a share of what a row of average length with every word scores.

        Stop words count only in a text that has no others.
        """
        field, terms = (_STEMS, s) if (s := self.stems(text)) else (_PIECES, phrase_of(plain(text)))
        distinct = dict.fromkeys(terms)
        query = Query.boolean_query([(Occur.Should, self._term(field, term)) for term in distinct])
        full = sum(math.prod(self.rarity(term, field)) for term in distinct)
        found = self._page(self._within(scope, query), 0, count)
        return {row: score / full for row, score in found.items()}

    def with_phrase(self, terms: Sequence[str], scope: Scope) -> Iterator[int]:
        """Every row that has these terms in a row, best first."""
        if not terms:
            return
        query = self._within(
            scope,
            Query.phrase_query(self._schema, _PIECES, [*terms])
            if len(terms) > 1
            else self._term(_PIECES, terms[0]),
        )
        start, count = 0, _FIRST_PAGE
        while len(page := self._page(query, start, count)) == count:
            yield from page
            start, count = start + count, 4 * count
        yield from page

    def _term(self, field: str, term: str) -> Query:
        return Query.term_query(self._schema, field, term, "freq")

    def _within(self, scope: Scope, query: Query) -> Query:
        among = {
            "source": scope.sources or None,
            "marking": scope.labels or None,
            "document": scope.documents,
        }
        tests = [
            Query.term_set_query(self._schema, name, list(set(values)))
            for name, values in among.items()
            if values is not None
        ]
        if days := scope.days:
            tests.append(Query.range_query(self._schema, "day", tantivy.FieldType.Integer, *days))
        unscored = [(Occur.Must, Query.const_score_query(test, 0)) for test in tests]
        return Query.boolean_query([(Occur.Must, query), *unscored]) if tests else query

    def _page(self, query: Query, start: int, count: int) -> dict[int, float]:
        most = min(count, len(self.rows) + 1)
        hits = self._searcher.search(query, most, count=False, offset=start).hits
        found: list[Any] = self._searcher.fast_field_values("row", [place for _, place in hits])
        return {int(self.rows[n]): score for n, (score, _) in zip(found, hits, strict=True)}
