"""The tagger's word on each document, in the index's folder. It holds no word of any document."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from outlinevec.document import Annotation
from outlinevec.index.tables import map_table
from outlinevec.storage import replacing
from outlinevec.tagging.entries import Entry
from outlinevec.tagging.words import parts_of

if TYPE_CHECKING:
    from outlinevec.tagging.tagger import Tagger

TAGS = "tags.arrow"
LEAST_SUPPORT = 0.005


class Mark(NamedTuple):
    """An entry, by its place, on a sentence. One that is no tag only helps a search to rank."""

    entry: int
    sentence: int
    score: float
    support: float
    is_tag: bool = False
    stated: bool = False
    confirmed: bool = False
    example: str = ""


_TYPES = {int: pa.int32(), float: pa.float32(), bool: pa.bool_(), str: pa.string()}
_MARK = pa.struct({name: _TYPES[kind] for name, kind in Mark.__annotations__.items()})
_SCHEMA = pa.schema({"document": pa.string(), "digest": pa.string(), "marks": pa.list_(_MARK)})


def marks_of(tagger: "Tagger", report: Annotation) -> Iterator[Mark]:
    classifier, evidence = tagger.classifier, tagger.evidence(report)
    catalog, seen = classifier.catalog, evidence.seen
    for sentence in tagger.tag("", report, evidence=evidence).sentences:
        for tag in sentence.tags:
            place = catalog.places[tag.id], sentence.index
            yield Mark(*place, tag.score, tag.support, True, tag.stated, example=tag.example)
    by_sentence, groups = tagger.chances(evidence)[0], np.array(catalog.groups)
    for part in parts_of(len(seen.places)):
        own = classifier.probabilities(seen.read.at(rows := np.arange(len(seen.places))[part]))
        shares = own[:, :-1] / (classifier.by_group(own)[:, groups] + 1e-30)
        shares[:, catalog.heads] = 1
        supports = by_sentence[rows][:, groups] * shares
        for row, entry in np.argwhere(supports >= LEAST_SUPPORT).tolist():
            yield Mark(entry, int(seen.places[rows[row]]), 0, float(supports[row, entry]))


def empty_table(tagger: "Tagger", key: str) -> Any:
    """With what a search needs of the catalog. `key` changes whenever the marks would."""
    catalog = tagger.classifier.catalog
    entries = [asdict(Entry(entry.id, entry.name, "")) for entry in catalog.entries]
    kept = {name: getattr(catalog, name) for name in ("successors", "domain", "release")}
    names = tagger.classifier.name_shares
    about = {"tagger": tagger.version, "names": names, "entries": entries, "catalog": kept}
    return _SCHEMA.with_metadata({"key": key, "about": json.dumps(about)}).empty_table()


def row_of(document: str, digest: str, marks: Sequence[Mark]) -> Any:
    return pa.table([[document], [digest], [marks]], schema=_SCHEMA)


def read_tags(folder: Path) -> Any:
    """None if the index has no tags."""
    return map_table(folder, Path(TAGS).stem) if (folder / TAGS).exists() else None


def write_tags(folder: Path, table: Any) -> None:
    """Only of the documents that this folder has, as they are now."""
    current = set(keys_of(map_table(folder, "documents")))
    kept = table.filter(pa.array([key in current for key in keys_of(table)], pa.bool_()))
    with replacing(folder / TAGS) as draft, pa.ipc.new_file(str(draft), table.schema) as file:
        file.write_table(kept.combine_chunks())


def keys_of(table: Any) -> list[tuple[str, str]]:
    return list(zip(table["document"].to_pylist(), table["digest"].to_pylist(), strict=True))
