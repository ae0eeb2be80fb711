"""The pairs on disk: two Parquet files for each shard, which are joined as they are read.

Neither refers to another shard but by a document's identity, so a new document changes few. The
texts lie apart and in alphabetical order, since they stay the same when a sentence changes split.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from outlinevec.corpus.splits import SPLITS, Split

TEXTS, EDGES = "texts", "edges"
Column = NDArray[Any]


class PairShard(NamedTuple):
    """Texts, governors and documents are the shard's own numbers. It is one row of lists."""

    places: Column  # of each text, in the file of texts
    of_pages: Column  # how many of the first texts, and of the first governors, are pages'
    identities: Column
    sources: Column
    document_splits: Column
    pages: Column  # each document's governor, or -1
    governor_sizes: Column
    governor_texts: Column
    governor_documents: Column
    governor_wholes: Column
    linked: Column  # the identities of the pages that govern
    sentences: Column
    governors: Column  # ~n stands for the page of linked[n]
    kinds: Column
    documents: Column
    splits: Column


def write_shard(folder: Path, name: str, texts: Sequence[str], shard: PairShard) -> None:
    lists = [pa.ListArray.from_arrays([0, len(column)], pa.array(column)) for column in shard]
    tables = {
        TEXTS: pa.table({"text": pa.array(texts, pa.string())}),
        EDGES: pa.table(lists, names=PairShard._fields),
    }
    plain = {"use_dictionary": False, "write_statistics": False, "store_schema": False}
    for part, table in tables.items():
        (folder / part).mkdir(parents=True, exist_ok=True)
        pq.write_table(
            table, folder / part / name, compression="zstd", compression_level=6, **plain
        )


_Documents = list[tuple[str, str, Split]]
Joined = tuple[list[str], list[list[int]], list[int], list[int], _Documents, Column]


def join_shards(folder: Path) -> Joined:
    """The fields of `Pairs`, numbered as if the corpus were one shard, with the pages first."""
    names = sorted(file.name for file in (folder / EDGES).iterdir())
    shards = [_shard(_read(folder / EDGES / name)) for name in names]
    written = pa.concat_tables(
        _read(folder / TEXTS / name).take(shard.places)
        for name, shard in zip(names, shards, strict=True)
    )["text"]
    text_order = _pages_first([(len(s.places), s.of_pages[0]) for s in shards])
    coded = written.cast(pa.large_string()).combine_chunks().take(text_order).dictionary_encode()
    text_numbers = coded.indices.to_numpy()[np.argsort(text_order)]
    governor_order = _pages_first([(len(s.governor_sizes), s.of_pages[1]) for s in shards])
    own_texts = _apart(text_numbers, [len(s.places) for s in shards])
    own_governors = _apart(np.argsort(governor_order), [len(s.governor_sizes) for s in shards])
    pages = {
        name: governors[page]
        for shard, governors in zip(shards, own_governors, strict=True)
        for name, page in zip(shard.identities, shard.pages, strict=True)
        if page >= 0
    }

    parts: list[list[int]] = []
    documents: _Documents = []
    homes, wholes, edges = [], [], []
    for shard, texts, governors in zip(shards, own_texts, own_governors, strict=True):
        parts += _lists(texts[shard.governor_texts], shard.governor_sizes)
        homes.append(len(documents) + shard.governor_documents)
        wholes.append(governors[shard.governor_wholes])
        named = np.array([*governors, *(pages[name] for name in shard.linked[::-1])], np.int32)
        about = shard.kinds, len(documents) + shard.documents, shard.splits
        edges.append(np.stack([texts[shard.sentences], named[shard.governors], *about], axis=1))
        documents += zip(shard.identities, shard.sources, shard.document_splits, strict=True)
    return (
        coded.dictionary.to_pylist(),
        [parts[number] for number in governor_order.tolist()],
        np.concatenate(homes)[governor_order].tolist(),
        np.concatenate(wholes)[governor_order].tolist(),
        documents,
        _without_trained(np.concatenate(edges), len(coded.dictionary)),
    )


def _read(path: Path) -> pa.Table:
    return pq.ParquetFile(path).read(use_threads=False)


def _shard(table: pa.Table) -> PairShard:
    columns = (table[name].chunk(0).values for name in PairShard._fields)
    return PairShard(*(column.to_numpy(zero_copy_only=False) for column in columns))


def _pages_first(counts: list[tuple[int, int]]) -> Column:
    """From how many things each shard has, and how many of those are pages'."""
    later = [np.arange(count) >= of_pages for count, of_pages in counts]
    return np.argsort(np.concatenate(later), kind="stable")


def _apart(values: Column, sizes: Sequence[int]) -> list[Column]:
    return np.split(values, np.cumsum(sizes)[:-1])


def _lists(values: Column, sizes: Column) -> Iterator[list[int]]:
    flat = values.tolist()
    return (flat[start:end] for start, end in pairwise([0, *np.cumsum(sizes).tolist()]))


def _without_trained(edges: Column, texts: int) -> Column:
    """A held-out sentence that is also in training cannot judge."""
    sentence, in_training = edges[:, 0], edges[:, 4] == SPLITS.index("train")
    trained = np.bincount(sentence[in_training], minlength=texts) > 0
    return np.asarray(edges[in_training | ~trained[sentence]])
