"""The vectors and words of one unit, sentences or passages, as a new edition is written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from pathlib import Path

import numpy as np
import pyarrow as pa

from outlinevec.corpus.shard_cache import Cached
from outlinevec.index import editions
from outlinevec.index.contents import Listing, Subjects, Texts, in_runs
from outlinevec.index.settings import Stored
from outlinevec.index.vectors import VECTORS, Halves, map_vectors
from outlinevec.index.words import writing_words
from outlinevec.models.embedder import Embedder, in_context, unit
from outlinevec.progress import Counter

_SAME_WORDS = ("document", "source", "day", "digest")


@dataclass(frozen=True)
class Former:
    """What a layer of the last edition can give to the next."""

    home: Path | None = None
    first_rows: dict[tuple[object, ...], int] = field(default_factory=dict)  # by _SAME_WORDS
    vectors: dict[str, Halves] = field(default_factory=dict)  # by a document's digest

    @classmethod
    def open(cls, home: Path, dimension: int, *, same_model: bool) -> "Former":
        listed = editions.map_table(home, "documents")
        starts = np.cumsum([0, *listed["rows"].to_pylist()])
        names = zip(*(listed[name].to_pylist() for name in _SAME_WORDS), strict=True)
        former = cls(home, dict(zip(names, starts[:-1].tolist(), strict=True)))
        if same_model and len(listed):
            rows = np.split(map_vectors(home, int(starts[-1]), dimension), starts[1:-1])
            former.vectors.update(zip(listed["digest"].to_pylist(), rows, strict=True))
        return former


def write_words(home: Path, shards: Sequence[Cached], former: Former) -> None:
    """Only the new documents' are added, unless an old one has changed or gone."""
    staying = sum(name in former.first_rows for shard in shards for name in _names(shard))
    former = former if staying == len(former.first_rows) else Former()
    with writing_words(home, former.home) as words:
        for shard in shards:
            listing, firsts = shard.read(Listing), list(map(former.first_rows.get, _names(shard)))
            texts = in_runs(shard.read(Texts).texts, listing.rows) if None in firsts else []
            for place, first in enumerate(firsts):
                if first is None:
                    words.add(texts[place], listing.source[place], int(listing.day[place]))
                else:
                    words.keep(first, listing.rows[place])


def _names(shard: Cached) -> list[tuple[object, ...]]:
    listing = shard.read(Listing)
    return list(zip(*(getattr(listing, name).tolist() for name in _SAME_WORDS), strict=True))


def write_vectors(
    home: Path,
    stored: Stored,
    shards: Sequence[Cached],
    former: Former,
    load: Callable[[], Embedder],
    progress: Counter,
) -> tuple[int, int]:
    """Return how many rows there are, and how many of them had to be encoded."""
    rows = encoded = 0
    with (home / VECTORS).open("wb") as vectors:
        for shard in shards:
            listing = shard.read(Listing)
            new = [digest not in former.vectors for digest in listing.digest]
            fresh = _encode(shard, stored, new, load()) if any(new) else np.empty(0, np.float16)
            rows, encoded = rows + int(listing.rows.sum()), encoded + len(fresh)
            for digest, count in zip(listing.digest, listing.rows, strict=True):
                if (own := former.vectors.get(digest)) is None:
                    own, fresh = fresh[:count], fresh[count:]
                vectors.write(own.tobytes())
            progress.add(len(new))
    return rows, encoded


def _encode(shard: Cached, stored: Stored, new: list[bool], model: Embedder) -> Halves:
    sizes = shard.read(Listing).rows
    runs = list(compress(in_runs(shard.read(Texts).texts, sizes), new))
    if stored == "passage":
        return unit(model.encode(chain(*runs))).astype(np.float16)
    about = compress(shard.read(Subjects).by_sentence(), np.repeat(new, sizes))
    return in_context(model, [run for run in runs if run], list(about)).astype(np.float16)


def write_tables(home: Path, stored: Stored, shards: Sequence[Cached]) -> None:
    with editions.table_writer(home, "documents") as table:
        for shard in shards:
            table.write(shard.read(Listing).batch())
    if stored == "passage":
        with editions.table_writer(home, "spans") as table:
            for shard in shards:
                table.write(pa.record_batch([shard.read(Texts).spans], editions.SCHEMAS["spans"]))
