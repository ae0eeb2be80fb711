"""A user's own labelled pairs, from a CSV or JSON Lines file.

With a `score` they are a similarity task. Without one, or with one that only says that every pair
matches, they are an answer list: each query ranks the file's answers, and not the corpus.
"""

import csv
import json
import math
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from outlinevec.corpus.splits import SPLITS, position
from outlinevec.decoding import decode_text
from outlinevec.errors import OutlinevecError, UnreadableDocument
from outlinevec.evaluation.benchmarks.techniques import Label, labelled_retrieval
from outlinevec.evaluation.pairs import Pair
from outlinevec.evaluation.similarity import Similarity
from outlinevec.evaluation.task import HELD_OUT, Task
from outlinevec.reading.delimited import numbered_rows

ANSWER_LIST = "answer-list:"
SUFFIXES = (".csv", ".tsv", ".jsonl")
_COLUMNS = {
    **dict.fromkeys(("query", "anchor", "a", "text1", "sentence1"), "query"),
    **dict.fromkeys(("answer", "positive", "b", "text2", "sentence2"), "answer"),
    **dict.fromkeys(("score", "label"), "score"),
    "split": "split",
    "report": "report",
}
_Row = tuple[int, dict[str, str]]  # with its line


def is_file_name(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def task_name(name: str) -> str:
    path = PurePosixPath(name.removeprefix(ANSWER_LIST))
    return "own-" + re.sub(r"[^A-Za-z0-9]+", "-", path.stem if is_file_name(name) else path.name)


def read_named(folder: Path, name: str) -> Task:
    """An answer list must be named as one, since it is easily taken for a test of search."""
    task = read_pairs(path := folder / name.removeprefix(ANSWER_LIST))
    if not isinstance(task, Similarity) and not name.startswith(ANSWER_LIST):
        raise OutlinevecError(
            f"{path} would rank only its own answers, and not the corpus; to judge search, use "
            "`outlinevec questions add`, and to map text onto this fixed list of answers, write "
            f"{ANSWER_LIST}{name} under `benchmarks` in params.yaml"
        )
    return task


def read_pairs(path: Path) -> Task:
    try:
        text = decode_text(path.read_bytes())
        return _task(list(_json_rows(text) if path.suffix.lower() == ".jsonl" else _csv_rows(text)))
    except OSError as error:
        raise OutlinevecError(f"{path}: {error.strerror}; put the labelled pairs there") from error
    except (ValueError, csv.Error, UnreadableDocument) as error:
        raise OutlinevecError(f"{path}: {error}") from error


def _column(name: str) -> str | None:
    return _COLUMNS.get(re.sub(r"[\W_]", "", name).lower())


def _json_rows(text: str) -> Iterator[_Row]:
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            given = json.loads(line).items() if line.strip() else ()
        except (ValueError, AttributeError) as error:
            raise ValueError(f"line {number} is not a JSON object; write one to a line") from error
        if any(_column(name) and isinstance(value, list | dict) for name, value in given):
            raise ValueError(f"line {number} has a list or object; write one pair to a line")
        if given:
            yield number, {c: str(v) for n, v in given if v is not None and (c := _column(n))}


def _csv_rows(text: str) -> Iterator[_Row]:
    """The delimiter is the one that gives a header. Lines above that are a title."""
    for delimiter in ",;\t|":
        headers = ([_column(name) for name in line.split(delimiter)] for line in text.split("\n"))
        if any({"query", "answer"} <= set(names) for names in headers):
            header: list[str | None] = []
            for line, cells in numbered_rows(text, delimiter):
                names = list(map(_column, cells))
                if not header:
                    header = names if {"query", "answer"} <= set(names) else []
                elif any(cell.strip() for cell in cells[len(header) :]):
                    raise ValueError(f"line {line} has too many cells; quote its text")
                elif names != header:
                    yield line, {c: v for c, v in zip(header, cells, strict=False) if c}
            return
    raise ValueError("no header names the columns `query` and `answer`; add one")


def _task(rows: list[_Row]) -> Task:
    scored = any("score" in row for _, row in rows)
    labels, pairs = [], {split: list[Pair]() for split in HELD_OUT}
    for line, given in rows:
        row = {name: " ".join(value.split()) for name, value in given.items()}
        for needed in ("query", "answer", *(["score"] if scored else [])):
            if not row.get(needed):
                raise ValueError(f"line {line} has no {needed}; fill it in or delete the line")
        by_hash = HELD_OUT[position(row.get("report") or row["query"]) >= 0.5]
        if (split := row.get("split", "").lower() or by_hash) not in SPLITS:
            raise ValueError(f"line {line} has the split {split!r}; write train, dev or test")
        labels.append(Label(split, row["query"], row["answer"], row.get("report", "")))
        if scored and split in pairs:
            pairs[split].append(Pair(row["query"], row["answer"], _number(row["score"], line)))
    scores = {pair.label for held_out in pairs.values() for pair in held_out}
    if len(scores) == 1:
        if (score := scores.pop()) <= 0:
            raise ValueError(f"every pair has the score {score:g}; add pairs that match")
        scored = False
    if not rows or (scored and min(map(len, pairs.values())) < 2):
        raise ValueError("it has too few pairs for a dev and a test split; add some")
    if scored:
        return Similarity(pairs)
    answers = {label.answer: label.answer for label in labels}
    return labelled_retrieval(answers, labels, splits=SPLITS)


def _number(text: str, line: int) -> float:
    spelled = {"true": "1", "yes": "1", "false": "0", "no": "0"}.get(text.lower(), text)
    try:
        value = float(spelled.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"line {line} has the score {text!r}; write a number")
    return value
