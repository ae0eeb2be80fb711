"""A user's benchmark in BEIR's layout: corpus.jsonl, queries.jsonl and qrels/SPLIT.tsv."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from outlinevec.corpus.splits import SPLITS, position
from outlinevec.decoding import decode_text
from outlinevec.errors import OutlinevecError, UnreadableDocument
from outlinevec.evaluation.judged import JudgedRetrieval
from outlinevec.evaluation.retrieval import Query

MOST_PASSAGES = 200_000


def is_benchmark(folder: Path) -> bool:
    return any((folder / name).exists() for name in ("corpus.jsonl", "queries.jsonl", "qrels"))


def read_benchmark(folder: Path) -> JudgedRetrieval:
    """A passage is "title. text". A query with a `scope` ranks only the passages that have it."""
    passages, asked = _records(folder / "corpus.jsonl"), _records(folder / "queries.jsonl")
    if len(passages) > MOST_PASSAGES:
        raise OutlinevecError(
            f"{folder / 'corpus.jsonl'} has {len(passages):,} passages; keep {MOST_PASSAGES:,}"
        )
    places = {name: place for place, name in enumerate(passages)}
    scopes = [str(row.get("scope") or "") for row in passages.values()]
    queries: dict[str, list[Query]] = {}
    for split in SPLITS:
        if not (path := folder / "qrels" / f"{split}.tsv").exists():
            continue
        graded: defaultdict[str, dict[int, float]] = defaultdict(dict)
        for line, query, passage, grade in _judgments(path):
            if query not in asked or passage not in places:
                lacked = f"query {query!r}" if query not in asked else f"passage {passage!r}"
                raise OutlinevecError(f"{path}: line {line}: there is no {lacked}; delete the line")
            if str(asked[query].get("scope") or "") not in ("", scopes[places[passage]]):
                raise OutlinevecError(
                    f"{path}: line {line}: the passage is outside the query's `scope`; correct it"
                )
            if grade > 0:
                graded[query][places[passage]] = grade
        queries[split] = [_query(asked[name], grades) for name, grades in graded.items()]
    if not (queries.get("dev") or queries.get("test")):
        raise OutlinevecError(f"{folder / 'qrels'} has no dev.tsv or test.tsv with a relevant pair")
    texts = [". ".join(filter(None, (r.get("title"), r["text"]))) for r in passages.values()]
    return JudgedRetrieval(texts, _with_dev(queries), scopes=scopes)


def _with_dev(queries: dict[str, list[Query]]) -> dict[str, list[Query]]:
    """The gate needs a dev split. Half of `train` stands in for one or, failing that, of `test`."""
    if queries.get("dev"):
        return queries
    lender = "train" if queries.get("train") else "test"
    dev = [query for query in queries[lender] if position(query.report or query.text) < 0.5]
    lent = set(dev)
    return {**queries, "dev": dev, lender: [q for q in queries[lender] if q not in lent]}


def _query(row: dict[str, Any], grades: dict[int, float]) -> Query:
    scope, in_order = str(row.get("scope") or ""), tuple(grades[n] for n in sorted(grades))
    return Query(row["text"], frozenset(grades), scope, in_order, scope)


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        text = decode_text(path.read_bytes())
    except OSError as error:
        raise OutlinevecError(f"{path}: {error.strerror}; BEIR's layout needs it") from error
    except UnreadableDocument as error:
        raise OutlinevecError(f"{path}: {error}") from error
    return ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def _records(path: Path) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for number, line in _lines(path):
        try:
            name = str((row := json.loads(line))["_id"])
            if not isinstance(row["text"], str) or not isinstance(row.get("title") or "", str):
                raise TypeError("not text")
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise OutlinevecError(
                f"{path}: line {number} is not a JSON object with `_id` and a `text`; correct it"
            ) from error
        if found.setdefault(name, row) != row:
            raise OutlinevecError(f"{path}: line {number} repeats the id {name!r}; give it another")
    return found


def _judgments(path: Path) -> Iterator[tuple[int, str, str, int]]:
    """The first line may be a header."""
    for place, (number, line) in enumerate(_lines(path)):
        try:
            query, passage, grade = (cell.strip().strip('"') for cell in line.strip().split("\t"))
            yield number, query, passage, int(float(grade))
        except (ValueError, OverflowError) as error:
            if place or line.strip()[-1].isdigit():
                raise OutlinevecError(
                    f"{path}: line {number} is not a query's id, a passage's id and a grade, with "
                    "tabs between; correct it"
                ) from error
