"""Reads a file of questions: one to a line, or CSV or JSON Lines with judgments."""

import csv
import json
import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from outlinevec.decoding import decode_text, tidy_text
from outlinevec.errors import OutlinevecError, UnreadableDocument
from outlinevec.evaluation.judgments.records import Judged, Judgment, Question, folded
from outlinevec.evaluation.judgments.store import check_question, check_quote
from outlinevec.limits import MEGABYTE
from outlinevec.reading.delimited import numbered_rows
from outlinevec.sources.addresses import canonical, is_web, variants
from outlinevec.sources.manifest import Entry

log = logging.getLogger(__name__)

MAX_BYTES = 50 * MEGABYTE
_COLUMNS = ("question", "document", "quote", "relevant")
_ALIASES = {"query": "question", "relevance": "relevant"} | {f"{c}s": c for c in _COLUMNS}
_DELIMITERS, _ONE_COLUMN = ",;\t|", "\0"
_HEADER_LINES, _FAULTS_NAMED = 20, 5
_LIST_MARK = re.compile(r"^\s*(?:[-*•]|\d{1,4}[.)])\s+")
_YES, _NO = r"y|yes|true|relevant|[1-9](?:[.,]0+)?", r"n|no|false|irrelevant|0(?:[.,]0+)?"
_Row = tuple[int, Mapping[str, str]]  # with its line


def read_questions(path: Path, entries: Iterable[Entry]) -> Judged:
    """`entries` are the documents that it may name. Its faults are named together."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    try:
        if len(content) > MAX_BYTES:
            raise ValueError(f"it is over {MAX_BYTES // MEGABYTE} MB; split it")
        rows = list(_rows(decode_text(content), path.suffix.lower()))
        if unread := {name for _, row in rows for name in row}.difference(_COLUMNS):
            log.warning("%s: these columns are not read: %.200s", path, ", ".join(sorted(unread)))
        return _judged(rows, _Documents(entries))
    except UnreadableDocument as error:
        raise OutlinevecError(f"{path} is not text; save it as CSV") from error
    except (ValueError, csv.Error) as error:
        raise OutlinevecError(f"{path}: {error}") from error


def read_lines(text: str) -> Iterator[_Row]:
    """Without a list's marks, and without Markdown's headings."""
    for number, line in enumerate(text.split("\n"), start=1):
        if folded(line) and not re.match(r"#+\s", line):
            yield number, {"question": _LIST_MARK.sub("", line)}


def _column(name: str) -> str:
    plain = " ".join(folded(name))
    return _ALIASES.get(plain, plain)


def _rows(text: str, suffix: str) -> Iterator[_Row]:
    if re.match(r'\s*(\[\s*)?\{\s*"', text) or suffix in (".json", ".jsonl", ".ndjson"):
        return _json_rows(text)
    for line in text.split("\n", _HEADER_LINES)[:_HEADER_LINES]:
        for delimiter in _DELIMITERS:
            names = [name for name in map(_column, line.split(delimiter)) if name]
            is_table = suffix in (".csv", ".tsv") or set(names) & set(_COLUMNS[1:])
            if "question" in names and len(names) > 1 and is_table:
                return _csv_rows(text, delimiter)
    if suffix not in (".csv", ".tsv"):
        return (row for row in read_lines(text) if _column(row[1]["question"]) != "question")
    rows = [(line, cells[0]) for line, cells in numbered_rows(text, _ONE_COLUMN)]
    names = [_column(cell) for _, cell in rows[:_HEADER_LINES]]
    if "question" in names:
        rows = rows[names.index("question") + 1 :]
    elif rows and any(all(mark in cell for _, cell in rows) for mark in _DELIMITERS):
        raise ValueError("no header names the column `question`; add one")
    return ((line, {"question": cell.strip(_DELIMITERS)}) for line, cell in rows if folded(cell))


def _csv_rows(text: str, delimiter: str) -> Iterator[_Row]:
    """Lines above the header are a title."""
    header: list[str] = []
    for line, cells in numbered_rows(text, delimiter):
        names = list(map(_column, cells))
        if not header:
            header = names if "question" in names and sum(map(bool, names)) > 1 else []
            if twice := [name for name in _COLUMNS if header.count(name) > 1]:
                raise ValueError(f"line {line} names the column `{twice[0]}` twice; rename one")
        elif any(map(str.strip, cells[len(header) :])):
            raise ValueError(f"line {line} has too many cells; quote its text")
        elif names != header:
            yield line, {name: "".join(cells[n : n + 1]) for n, name in enumerate(header) if name}


def _json_rows(text: str) -> Iterator[_Row]:
    """Objects one after another, or an array of them."""
    decoder, gap, at, line = json.JSONDecoder(), re.compile(r"[\s,\[\]]*"), 0, 1
    while (skipped := gap.match(text, at)) and (start := skipped.end()) < len(text):
        line += text.count("\n", at, start)
        try:
            given, at = decoder.raw_decode(text, start)
            given = {"question": given} if isinstance(given, str) else given
            row = {_column(name): value for name, value in given.items() if value is not None}
        except (ValueError, AttributeError, RecursionError) as error:
            raise ValueError(f"line {line} is not a JSON object; write one to a line") from error
        if any(isinstance(row.get(name), list | dict) for name in _COLUMNS):
            raise ValueError(f"line {line} has a list or object; write one judgment to a line")
        yield line, {name: tidy_text(str(value)) for name, value in row.items()}
        line += text.count("\n", start, at)


class _Documents:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self._identities, self._by_path = dict[str, str](), defaultdict[str, set[str]](set)
        for one in entries:
            self._identities[unicodedata.normalize("NFC", one.identity)] = one.identity
            for name in filter(None, (one.path, f"{one.source}/{one.path}", one.url)):
                self._by_path[unicodedata.normalize("NFC", name)].add(one.identity)

    def identity(self, name: str) -> str:
        path = name.replace("\\", "/").removeprefix("./")
        for form in (name, *(variants(canonical(name)) if is_web(name) else [path])):
            if form in self._identities:
                return self._identities[form]
            if len(found := sorted(self._by_path.get(form, ()))) > 1:
                raise ValueError(f"{name!r} could be {found[0]} or {found[1]}; give its identity")
            if found:
                return found[0]
        raise ValueError(
            f"the corpus has no document {name!r:.200}; give its identity or its path within its "
            "source, once `outlinevec ingest` has taken it"
        )


def _judged(rows: Iterable[_Row], documents: _Documents) -> Judged:
    questions, judgments, faults = dict[str, Question](), [], []
    for line, given in rows:
        row = {name: value.strip() for name, value in given.items()}
        try:
            check_question(text := row.get("question", ""))
            question = Question.of(text)
            questions.setdefault(question.id, question)
            if row.get("document"):
                check_quote(quote := " ".join(row.get("quote", "").split()))
                document, relevant = documents.identity(row["document"]), row.get("relevant", "yes")
                judgments.append(Judgment(question.id, document, quote, _is_yes(relevant)))
            elif row.get("quote") or row.get("relevant"):
                raise ValueError("a judgment needs its `document`")
        except (ValueError, OutlinevecError) as error:
            faults.append(f"line {line}: {error}")
    if faults:
        more = [f"{len(faults) - _FAULTS_NAMED} more lines"] * (len(faults) > _FAULTS_NAMED)
        raise ValueError(" | ".join([*faults[:_FAULTS_NAMED], *more, "nothing was added"]))
    if not questions:
        raise ValueError("it has no question; write one to a line")
    return Judged(tuple(questions.values()), tuple(judgments))


def _is_yes(text: str) -> bool:
    if not re.fullmatch(f"{_YES}|{_NO}", text, re.I):
        raise ValueError(f"`relevant` is {text!r:.50}; write yes or no")
    return bool(re.fullmatch(_YES, text, re.I))
