"""The sample's small sets. They are model-written and model-labelled: a smoke test, no more."""

from pathlib import Path
from typing import Any

from outlinevec.evaluation.benchmarks.files import records, text
from outlinevec.evaluation.benchmarks.techniques import Label, labelled_retrieval
from outlinevec.evaluation.pairs import Pair
from outlinevec.evaluation.paraphrase import Paraphrase
from outlinevec.evaluation.retrieval import Retrieval
from outlinevec.evaluation.similarity import Similarity


def _rows(benchmarks: Path, name: str) -> list[dict[str, Any]]:
    return records(text(benchmarks / "sample", f"{name}.jsonl"))


def _pairs(benchmarks: Path, name: str) -> dict[str, list[Pair]]:
    pairs: dict[str, list[Pair]] = {"train": [], "dev": [], "test": []}
    for row in _rows(benchmarks, name):
        pairs[row["split"]].append(Pair(row["a"], row["b"], float(row["score"])))
    return pairs


def similarity(benchmarks: Path) -> Similarity:
    return Similarity(_pairs(benchmarks, "similarity"))


def paraphrase(benchmarks: Path) -> Paraphrase:
    return Paraphrase(_pairs(benchmarks, "paraphrase"))


def techniques(benchmarks: Path) -> Retrieval:
    candidates = {row["id"]: row["text"] for row in _rows(benchmarks, "techniques")}
    queries = _rows(benchmarks, "queries")
    labels = [Label(row["split"], row["text"], name) for row in queries for name in row["answers"]]
    return labelled_retrieval(candidates, labels)
