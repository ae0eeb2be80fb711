"""Writes the words and vectors of one unit, sentences or passages, from the index's tables."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise, starmap
from pathlib import Path

import numpy as np

from outlinevec.index.hits import SPANS, Rows
from outlinevec.index.settings import Stored
from outlinevec.index.tables import Document, Key, Shard, read_shards
from outlinevec.index.vectors import VECTORS, Halves, map_vectors, write_codes
from outlinevec.index.words import writing_words
from outlinevec.models.embedder import Embedder, in_context, unit
from outlinevec.progress import Counter, counted

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Former:
    """What the index that is being replaced has of the unit."""

    home: Path | None = None
    rows: dict[Key, slice] = field(default_factory=dict)
    vectors: dict[str, Halves] = field(default_factory=dict)  # by a document's digest

    @classmethod
    def open(cls, folder: Path, stored: Stored, dimension: int) -> "Former":
        """`dimension` is 0 unless its vectors are of the same model."""
        rows = Rows(folder, stored)
        keys = (one.key for shard in read_shards(folder) for one in shard.by_document())
        places = dict(zip(keys, starmap(slice, pairwise(rows.starts.tolist())), strict=True))
        former = cls(folder / stored, places)
        if dimension and rows.count:
            vectors = map_vectors(folder / stored, rows.count, dimension)
            former.vectors.update((key.digest, vectors[own]) for key, own in places.items())
        return former


def write_words(home: Path, stored: Stored, shards: Sequence[Shard], former: Former) -> None:
    """Only the new documents' are added, unless an old one has changed or gone."""
    staying = sum(one.key in former.rows for shard in shards for one in shard.by_document())
    former = former if staying == len(former.rows) else Former()
    sizes = np.fromfile(former.home / SPANS, np.int32) if former.home else np.empty(0, np.int32)
    with writing_words(home, former.home) as words, (home / SPANS).open("wb") as file:
        for document in (one for shard in shards for one in shard.by_document()):
            if own := former.rows.get(document.key):
                words.keep(own)
                file.write(sizes[own].tobytes())
            else:
                spans = document.spans(stored)
                words.add([span.text for span in spans], document.key.source, document.key.day)
                file.write(np.array([span.rows for span in spans], np.int32).tobytes())


def write_vectors(
    home: Path,
    stored: Stored,
    shards: Sequence[Shard],
    former: Former,
    load: Callable[[], Embedder],
    dimension: int,
) -> None:
    """`load` is called only if a document has to be encoded."""

    def new_in(shard: Shard) -> list[Document]:
        new = (one for one in shard.by_document() if one.key.digest not in former.vectors)
        return [one for one in new if len(one.sentences)]

    if lacking := list(filter(new_in, shards)):
        ahead = counted(lacking, len(lacking), "shards sent to the cluster")
        load().encode_ahead(_texts(new_in(shard), stored) for shard in ahead)
    progress = Counter("documents indexed", sum(len(shard.documents) for shard in shards))
    rows = encoded = 0
    with (home / VECTORS).open("wb") as file:
        for shard in shards:
            fresh = _encode(new, stored, load()) if (new := new_in(shard)) else {}
            for document in (one for one in shard.by_document() if len(one.sentences)):
                is_new = document.key in fresh
                own = fresh[document.key] if is_new else former.vectors[document.key.digest]
                file.write(own.tobytes())
                rows, encoded = rows + len(own), encoded + is_new * len(own)
            progress.add(len(shard.documents))
    write_codes(home, map_vectors(home, rows, dimension))
    log.info("search index: %d %ss, %d of them newly encoded", rows, stored, encoded)


def _texts(documents: list[Document], stored: Stored) -> list[str]:
    """What `_encode` gives to the model's `encode`."""
    texts = [span.text for one in documents for span in one.spans(stored)]
    if stored == "passage":
        return texts
    return list(dict.fromkeys(chain(*(t for one in documents for t in one.subjects()), texts)))


def _encode(documents: list[Document], stored: Stored, model: Embedder) -> dict[Key, Halves]:
    runs = [[span.text for span in one.spans(stored)] for one in documents]
    if stored == "passage":
        vectors = unit(model.encode(chain(*runs)))
    else:
        vectors = in_context(model, runs, [t for one in documents for t in one.subjects()])
    parts = np.split(vectors.astype(np.float16), np.cumsum(list(map(len, runs)))[:-1])
    return {one.key: own for one, own in zip(documents, parts, strict=True)}
