"""The annotated corpus on disk: three Parquet tables in shards, and a summary."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from itertools import groupby, islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from outlinevec.corpus.cache import Files
from outlinevec.corpus.splits import position
from outlinevec.document import Annotation, Dependency, Sentence
from outlinevec.sources.found import Quarantined
from outlinevec.sources.manifest import Entry
from outlinevec.storage import check_format, read_json, write_json

FORMAT = 1
SENTENCES_PER_SHARD = 3000
_LARGEST = 4  # times the usual size
_Item = TypeVar("_Item")

_TEXT, _INDEX = pa.string(), pa.int32()
SCHEMAS = {
    "documents": pa.schema(
        dict.fromkeys(
            (
                *("document", "content_hash", "source", "path", "url", "date"),
                *("title", "marking", "drawn_by", "ordered_by"),
            ),
            _TEXT,
        )
    ),
    "sentences": pa.schema({"document": _TEXT, "index": _INDEX, "text": _TEXT, "role": _TEXT}),
    "dependencies": pa.schema(
        {
            "document": _TEXT,
            "target": _INDEX,
            "kind": _TEXT,
            "text": _TEXT,
            "governor": _INDEX,
            "href": _TEXT,
            "linked": _TEXT,
        }
    ),
}


@dataclass(frozen=True)
class CorpusDocument:
    entry: Entry
    annotation: Annotation


@dataclass(frozen=True)
class CorpusSummary:
    documents: int
    sentences: int
    dependencies: dict[str, int]
    quarantine: list[Quarantined]
    unread: dict[str, str] = field(default_factory=dict)  # the parts, by their document


def shard_files(documents: list[CorpusDocument]) -> Files:
    """The bytes of each table."""
    files = {}
    for name, rows in _rows(documents).items():
        schema, sink = SCHEMAS[name], pa.BufferOutputStream()
        columns = [[row[place] for row in rows] for place in range(len(schema))]
        pq.write_table(pa.table(columns, schema=schema), sink, compression="zstd")
        files[name] = sink.getvalue().to_pybytes()
    return files


def in_shards(
    items: Iterable[_Item], about: Callable[[_Item], tuple[str, int]]
) -> Iterator[list[_Item]]:
    """`about` gives a document's identity and its number of sentences.

    Whether a shard ends after a document depends on that document alone, but for the limit on
    size. So a new one changes its own shard, and DVC stores no other again.
    """
    shard, size = [], 0
    for item in items:
        identity, sentences = about(item)
        shard.append(item)
        size += 1 + sentences
        last = position(f"shard {identity}") < (1 + sentences) / SENTENCES_PER_SHARD
        if last or size >= _LARGEST * SENTENCES_PER_SHARD:
            yield shard
            shard, size = [], 0
    if shard:
        yield shard


def write_corpus(
    folder: Path, documents: Iterable[CorpusDocument], quarantine: list[Quarantined]
) -> CorpusSummary:
    runs = in_shards(documents, lambda one: (one.entry.identity, len(one.annotation.sentences)))
    return write_shards(folder, map(shard_files, runs), quarantine, {})


def write_shards(
    folder: Path, shards: Iterable[Files], quarantine: list[Quarantined], unread: dict[str, str]
) -> CorpusSummary:
    sizes: Counter[str] = Counter()
    kinds: Counter[str] = Counter()
    for number, shard in enumerate(shards):
        for name, content in shard.items():
            (folder / name).mkdir(parents=True, exist_ok=True)
            (folder / name / part_name(number)).write_bytes(content)
            sizes[name] += pq.read_metadata(pa.BufferReader(content)).num_rows
        kinds.update(*_columns(folder / "dependencies" / part_name(number), ["kind"]))
    summary = CorpusSummary(
        sizes["documents"], sizes["sentences"], dict(sorted(kinds.items())), quarantine, unread
    )
    write_json(folder / "corpus.json", {"format": FORMAT, **asdict(summary)})
    return summary


def part_name(number: int) -> str:
    return f"part-{number:05d}.parquet"


def _rows(shard: list[CorpusDocument]) -> dict[str, list[tuple[object, ...]]]:
    rows: dict[str, list[tuple[object, ...]]] = {name: [] for name in SCHEMAS}
    for item in shard:
        entry, annotation, name = item.entry, item.annotation, item.entry.identity
        url = entry.url or annotation.url or None
        listed = name, entry.content_hash, entry.source, entry.path, url, entry.date
        keys = entry.drawn_by, entry.ordered_by
        rows["documents"].append((*listed, annotation.title, annotation.marking, *keys))
        rows["sentences"] += [(name, s.index, s.text, s.role) for s in annotation.sentences]
        rows["dependencies"] += [
            (name, d.target, d.kind, d.text, d.governor, d.href, d.linked)
            for d in annotation.dependencies
        ]
    return rows


def read_summary(folder: Path) -> CorpusSummary:
    stored = read_json(folder / "corpus.json")
    check_format(folder, stored.pop("format"), FORMAT)
    quarantine = [Quarantined(**row) for row in stored.pop("quarantine")]
    return CorpusSummary(**stored, quarantine=quarantine)


@dataclass(frozen=True)
class StoredShard:
    corpus: Path
    name: str

    def digest(self) -> str:
        files = ((self.corpus / table / self.name).read_bytes() for table in SCHEMAS)
        return hashlib.sha256(b"".join(files)).hexdigest()

    def documents(self, *, dependencies: bool = True) -> list[CorpusDocument]:
        sentences = self._by_document("sentences", Sentence)
        edges = self._by_document("dependencies", Dependency) if dependencies else {}
        found = []
        for row in (
            pq.ParquetFile(self.corpus / "documents" / self.name)
            .read(use_threads=False)
            .to_pylist()
        ):
            title, marking = row.pop("title"), row.pop("marking", None)
            entry = Entry(row.pop("document"), **row)
            own = sentences.get(entry.identity, ()), edges.get(entry.identity, ())
            annotation = Annotation(title, *own, entry.url or "", marking=marking)
            found.append(CorpusDocument(entry, annotation))
        return found

    def _by_document(self, table: str, kind: Callable[..., _Item]) -> dict[str, tuple[_Item, ...]]:
        names, *columns = _columns(self.corpus / table / self.name)
        rows = map(kind, *columns)
        return {name: tuple(islice(rows, len(list(run)))) for name, run in groupby(names)}


def stored_shards(folder: Path) -> list[StoredShard]:
    read_summary(folder)
    files = sorted((folder / "documents").glob("part-*.parquet"))
    return [StoredShard(folder, file.name) for file in files]


def read_corpus(folder: Path) -> Iterator[CorpusDocument]:
    """Yield the documents in identity order, holding one shard in memory."""
    for shard in stored_shards(folder):
        yield from shard.documents()


def read_sentences(folder: Path) -> Iterator[list[Sentence]]:
    """Each shard's sentences, which is far quicker than its documents."""
    read_summary(folder)
    for shard in sorted((folder / "sentences").glob("part-*.parquet")):
        yield list(map(Sentence, *_columns(shard)[1:]))


def _columns(path: Path, names: list[str] | None = None) -> list[list[Any]]:
    """Each distinct value becomes a Python object once, which is several times as fast."""
    found = []
    for column in pq.ParquetFile(path).read(names, use_threads=False).columns:
        coded = column.combine_chunks().dictionary_encode(null_encoding="encode")
        values = np.array(coded.dictionary.to_pylist(), object)
        found.append(values[coded.indices.to_numpy()].tolist())
    return found
