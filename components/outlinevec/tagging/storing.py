"""A tagger's folder: JSON and safetensors for its classifier, and the same for its lessons."""

import json
from dataclasses import asdict, astuple, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from outlinevec.errors import OutlinevecError
from outlinevec.storage import check_format, read_json, write_bytes
from outlinevec.tagging.classifier import Classifier
from outlinevec.tagging.entries import Catalog, Entry
from outlinevec.tagging.lessons import Lessons
from outlinevec.tagging.words import Vocabulary

FORMAT = 1
FOLDER, DECISION = "data/tagger", "decision.json"  # the pipeline's
_VOCABULARIES = ("vocabulary", "profile_vocabulary")


@dataclass(frozen=True)
class Decision:
    """The tagger answers for `catalog`, even if the gate kept it from an earlier one."""

    tagger: str
    catalog: str
    fingerprint: str
    taught_by: str  # a hash of the corrections and their documents
    scores: dict[str, float]
    refusals: list[str]


def read_decision(folder: Path) -> Decision | None:
    """None too for a tagger of another format, which is built again."""
    stored = read_json(folder / DECISION) if (folder / DECISION).exists() else {}
    return Decision(**stored) if stored.pop("format", None) == FORMAT else None


def write_classifier(folder: Path, classifier: Classifier) -> None:
    values = {one.name: getattr(classifier, one.name) for one in fields(classifier)}
    catalog = classifier.catalog
    values["catalog"] = {**asdict(catalog), "entries": list(map(astuple, catalog.entries))}
    for name in _VOCABULARIES:
        values |= {name: values[name].terms, f"{name}_idf": values[name].idf}
    _write(folder / "classifier", values)


def read_classifier(folder: Path) -> Classifier:
    values = _read(folder / "classifier")
    entries = tuple(Entry(*row) for row in values["catalog"]["entries"])
    values["catalog"] = Catalog(**{**values["catalog"], "entries": entries})
    for name in _VOCABULARIES:
        values[name] = Vocabulary(values[name], values.pop(f"{name}_idf"))
    return Classifier(**values)


def write_lessons(folder: Path, lessons: Lessons) -> None:
    _write(folder / "lessons", asdict(lessons))


def read_lessons(folder: Path) -> Lessons:
    return Lessons(**_read(folder / "lessons"))


def _write(stem: Path, values: dict[str, Any]) -> None:
    arrays = {n: np.ascontiguousarray(v) for n, v in values.items() if isinstance(v, np.ndarray)}
    rest = {name: value for name, value in values.items() if name not in arrays}
    write_bytes(stem.with_suffix(".safetensors"), save(arrays))
    write_bytes(stem.with_suffix(".json"), json.dumps({"format": FORMAT, **rest}).encode())


def _read(stem: Path) -> dict[str, Any]:
    values: dict[str, Any] = read_json(stem.with_suffix(".json"))
    check_format(stem.parent, values.pop("format"), FORMAT)
    try:
        return values | load_file(stem.with_suffix(".safetensors"))
    except (SafetensorError, OSError) as error:
        raise OutlinevecError(
            f"the tagger in {stem.parent} is damaged ({error}); delete that folder and run again"
        ) from error
