"""Technique retrieval: sentences of threat reports rank ATT&CK Enterprise v12.0's techniques."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from outlinevec.evaluation.benchmarks.files import records, table, text, texts
from outlinevec.evaluation.retrieval import Query, Retrieval
from outlinevec.evaluation.task import HELD_OUT
from outlinevec.reading import stix

_TECHNIQUE_URL = re.compile(r"/techniques/(T\d{4})(?:/(\d{3}))?")


def active_techniques(benchmarks: Path) -> dict[str, str]:
    """ "Name. Description" by id, from MITRE's STIX bundle or an extract of it."""
    stored = json.loads(text(benchmarks / "attack", "enterprise-v12.0.json"))
    techniques = stored.get("techniques") or map(_from_stix, stored["objects"])
    described = {
        item["id"]: f"{item['name']}. {item['description']}"
        for item in techniques
        if item["type"] == "attack-pattern" and not item["revoked"] and not item["deprecated"]
    }
    return {name: stix.prose(described[name]) for name in sorted(described)}


def _from_stix(item: dict[str, Any]) -> dict[str, Any]:
    name = stix.own_reference(item).get("external_id", item["id"])
    known = {"id": name, "deprecated": item.get("x_mitre_deprecated", False)}
    return {"description": "", "revoked": False, **item, **known}


class Label(NamedTuple):
    split: str
    sentence: str
    answer: str  # a candidate's id
    report: str = ""


def labelled_retrieval(
    candidates: dict[str, str],
    labels: Iterable[Label],
    reports: Sequence[str] = (),
    splits: Sequence[str] = HELD_OUT,
) -> Retrieval:
    """Identical sentences are one query, which belongs to the first report that has it."""
    places = {name: place for place, name in enumerate(candidates)}
    queries: dict[str, dict[str, Query]] = {split: {} for split in splits}
    for split, sentence, answer, report in labels:
        if split in queries and answer in places:
            query = queries[split].get(sentence, Query(sentence, frozenset(), report))
            queries[split][sentence] = replace(query, answers=query.answers | {places[answer]})
    by_split = {split: list(found.values()) for split, found in queries.items()}
    return Retrieval(list(candidates.values()), by_split, reports)


def tram_labels(benchmarks: Path) -> list[Label]:
    """A report is test if the first byte of its title's SHA-256 is odd, else development."""
    labels = []
    for row in json.loads(text(benchmarks / "tram", "single_label.json")):
        odd = hashlib.sha256(row["doc_title"].encode()).digest()[0] % 2
        labels.append(Label("test" if odd else "dev", row["text"], row["label"], row["doc_title"]))
    return labels


def tram(benchmarks: Path) -> Retrieval:
    reports: defaultdict[str, list[str]] = defaultdict(list)
    for label in (labels := tram_labels(benchmarks)):
        reports[label.report].append(label.sentence)
    known_parts = [" ".join(sentences) for sentences in reports.values()]
    return labelled_retrieval(active_techniques(benchmarks), labels, known_parts)


def annoctr_splits(benchmarks: Path) -> dict[str, str]:
    """A report's split is in splits.tsv or, in the publisher's layout, its folder's name."""
    if ((folder := benchmarks / "annoctr") / "splits.tsv").exists():
        return {row[0]: row[1] for row in table(folder, "splits.tsv")}
    return {path.stem: path.parent.name for path, _ in texts(folder, "*.txt")}


def annoctr_labels(benchmarks: Path) -> list[Label]:
    labels, splits = [], annoctr_splits(benchmarks)
    for path, content in texts(benchmarks / "annoctr", "linking/*.json"):
        for row in records(content):
            if link := _TECHNIQUE_URL.search(row["label_link"] or ""):
                sentence = row["_context_left"] + row["mention"] + row["_context_right"]
                name = ".".join(filter(None, link.groups()))
                labels.append(Label(splits.get(path.stem, "train"), sentence, name, path.stem))
    return labels


def annoctr(benchmarks: Path) -> Retrieval:
    reports, splits = texts(benchmarks / "annoctr", "*.txt"), annoctr_splits(benchmarks)
    held_out = [report for path, report in reports if splits.get(path.stem) in HELD_OUT]
    return labelled_retrieval(active_techniques(benchmarks), annoctr_labels(benchmarks), held_out)
