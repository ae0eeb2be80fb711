"""The passages' words and vectors, from the index's tables. What an index has is not made again."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, pairwise, starmap
from pathlib import Path

import numpy as np

from outlinevec.index.tables import Document, Key, Shard, map_table, read_shards
from outlinevec.index.vectors import VECTORS, Halves, map_vectors, write_codes
from outlinevec.index.words import read_language, write_stems, writing_words
from outlinevec.models.embedder import Embedder, unit
from outlinevec.progress import Counter, counted
from outlinevec.stems import language_named, language_of

log = logging.getLogger(__name__)

Load = Callable[[], Embedder]
_LANGUAGE_SAMPLE = 300  # passages


@dataclass(frozen=True)
class Former:
    """What an existing index has."""

    folder: Path | None = None
    rows: dict[Key, slice] = field(default_factory=dict)
    vectors: dict[str, Halves] = field(default_factory=dict)  # by a document's digest

    @classmethod
    def open(cls, folder: Path, dimension: int) -> "Former":
        """`dimension` is 0 unless its vectors are of the model that is wanted."""
        documents = [one for shard in read_shards(folder) for one in shard.by_document()]
        ends = [0, *accumulate(len(one.passages) for one in documents)]
        keys = (one.key for one in documents)
        former = cls(folder, dict(zip(keys, starmap(slice, pairwise(ends)), strict=True)))
        if dimension and ends[-1]:
            vectors = map_vectors(folder, ends[-1], dimension)
            former.vectors.update((key.digest, vectors[own]) for key, own in former.rows.items())
        return former

    def lacking(self, shard: Shard) -> list[Document]:
        new = (one for one in shard.by_document() if one.key.digest not in self.vectors)
        return [one for one in new if len(one.passages)]

    def vectors_of(self, shard: Shard, load: Load) -> Iterator[Halves]:
        """Each document's that has any. `load` is called only if one has to be encoded."""
        fresh = {}
        if new := self.lacking(shard):
            vectors = unit(load().encode(_texts(new))).astype(np.float16)
            parts = np.split(vectors, np.cumsum([len(one.passages) for one in new])[:-1])
            fresh = {one.key.digest: own for one, own in zip(new, parts, strict=True)}
        for digest in (one.key.digest for one in shard.by_document() if len(one.passages)):
            yield fresh[digest] if digest in fresh else self.vectors[digest]


def _texts(documents: Sequence[Document]) -> list[str]:
    return list(chain.from_iterable(one.texts for one in documents))


def write_words(folder: Path, former: Former) -> None:
    """Only the new documents' are added, unless an old one or the language has changed."""
    documents = [one for shard in read_shards(folder) for one in shard.by_document()]
    texts = map_table(folder, "passages")["text"]
    sample = range(0, len(texts), 1 + len(texts) // _LANGUAGE_SAMPLE)
    language = language_of(texts[row].as_py() for row in sample)
    language = language if language.name else language_named("english")  # as tables and logs are
    whole = sum(one.key in former.rows for one in documents) == len(former.rows)
    if not (whole and former.folder and read_language(former.folder).name == language.name):
        former = Former()
    with writing_words(folder, language, former.folder) as words:
        for document in documents:
            if own := former.rows.get(document.key):
                words.keep(own)
            else:
                words.add(document.texts, document.key)
    write_stems(
        folder, (former.rows.get(one.key, one.passages) for one in documents), former.folder
    )


def write_vectors(folder: Path, former: Former, load: Load, dimension: int) -> None:
    shards = read_shards(folder)
    if lacking := list(filter(None, map(former.lacking, shards))):
        ahead = counted(lacking, len(lacking), "shards sent to the cluster")
        load().encode_ahead(map(_texts, ahead))
    progress = Counter("documents indexed", sum(len(shard.documents) for shard in shards))
    with (folder / VECTORS).open("wb") as file:
        for shard in shards:
            file.writelines(own.tobytes() for own in former.vectors_of(shard, load))
            progress.add(len(shard.documents))
    rows = sum(len(shard.passages) for shard in shards)
    write_codes(folder, map_vectors(folder, rows, dimension))
    encoded = sum(len(one.passages) for one in chain(*lacking))
    log.info("search index: %d passages, %d of them newly encoded", rows, encoded)
