"""The annotated corpus on disk: three Parquet tables in shards, and a summary."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import count, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from outlinevec.document import Annotation, Dependency, Sentence
from outlinevec.sources.found import Quarantined
from outlinevec.sources.manifest import Entry
from outlinevec.storage import check_format, read_json, write_json

FORMAT = 1
DOCUMENTS_PER_SHARD = 200

_TEXT, _INDEX = pa.string(), pa.int32()
SCHEMAS = {
    "documents": pa.schema(
        dict.fromkeys(("document", "content_hash", "source", "path", "url", "date", "title"), _TEXT)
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


def write_corpus(
    folder: Path, documents: Iterable[CorpusDocument], quarantine: list[Quarantined]
) -> CorpusSummary:
    remaining = iter(documents)
    sizes: Counter[str] = Counter()
    kinds: Counter[str] = Counter()
    for number in count():
        shard = list(islice(remaining, DOCUMENTS_PER_SHARD))
        if not shard:
            break
        for name, rows in _rows(shard).items():
            schema = SCHEMAS[name]
            columns = [[row[place] for row in rows] for place in range(len(schema))]
            (folder / name).mkdir(parents=True, exist_ok=True)
            pq.write_table(
                pa.table(columns, schema=schema),
                folder / name / f"part-{number:05d}.parquet",
                compression="zstd",
            )
            sizes[name] += len(rows)
        kinds.update(edge.kind for item in shard for edge in item.annotation.dependencies)
    summary = CorpusSummary(
        sizes["documents"], sizes["sentences"], dict(sorted(kinds.items())), quarantine
    )
    write_json(folder / "corpus.json", {"format": FORMAT, **asdict(summary)})
    return summary


def _rows(shard: list[CorpusDocument]) -> dict[str, list[tuple[object, ...]]]:
    rows: dict[str, list[tuple[object, ...]]] = {name: [] for name in SCHEMAS}
    for item in shard:
        entry, annotation, name = item.entry, item.annotation, item.entry.identity
        url = entry.url or annotation.url or None
        rows["documents"].append(
            (name, entry.content_hash, entry.source, entry.path, url, entry.date, annotation.title)
        )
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


def read_corpus(folder: Path) -> Iterator[CorpusDocument]:
    """Yield the documents in identity order, holding one shard in memory."""
    read_summary(folder)
    for shard in sorted((folder / "documents").glob("part-*.parquet")):
        sentences: defaultdict[str, list[Sentence]] = defaultdict(list)
        dependencies: defaultdict[str, list[Dependency]] = defaultdict(list)
        for name, *fields in _read_rows(folder / "sentences" / shard.name):
            sentences[name].append(Sentence(*fields))
        for name, *fields in _read_rows(folder / "dependencies" / shard.name):
            dependencies[name].append(Dependency(*fields))
        for *fields, title in _read_rows(shard):
            entry = Entry(*fields)
            name = entry.identity
            yield CorpusDocument(
                entry,
                Annotation(
                    title, tuple(sentences[name]), tuple(dependencies[name]), entry.url or ""
                ),
            )


def read_sentences(folder: Path) -> Iterator[list[Sentence]]:
    """Each shard's sentences, which is far quicker than its documents."""
    read_summary(folder)
    for shard in sorted((folder / "sentences").glob("part-*.parquet")):
        yield [Sentence(*fields) for _, *fields in _read_rows(shard)]


def _read_rows(path: Path) -> Iterator[tuple[Any, ...]]:
    return zip(*pq.ParquetFile(path).read().to_pydict().values(), strict=True)
