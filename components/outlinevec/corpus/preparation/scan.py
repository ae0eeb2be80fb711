"""What is costly to find out about a shard and depends on no other: tokens, overlaps and traits."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from outlinevec.corpus.cache import Files, shard_cache
from outlinevec.corpus.overlap import BenchmarkText
from outlinevec.corpus.preparation.selection import Traits
from outlinevec.corpus.shards import CorpusDocument, StoredShard, stored_shards
from outlinevec.progress import counted
from outlinevec.tokens import tokenize


@dataclass(frozen=True)
class Scan:
    tokens: dict[StoredShard, list[str]]  # for each of `texts_of` it, with spaces between them
    traits: list[Traits]
    overlapping: set[str]  # the texts that overlap a benchmark's query
    benchmarks: BenchmarkText
    scanned: int  # the shards that were not in the cache

    @property
    def shards(self) -> list[StoredShard]:
        return list(self.tokens)


def scan_corpus(
    corpus: Path, benchmarks: BenchmarkText, folder: Path | None = None, version: str = ""
) -> Scan:
    """`folder` and `version` are those of `shard_cache`."""
    shards, tokens, traits, overlapping = stored_shards(corpus), {}, [], set()
    with shard_cache(folder, version) as cache:
        for shard in counted(shards, len(shards), "shards scanned"):
            files = cache.get(
                (shard.digest(), benchmarks.digest), partial(_scan, shard, benchmarks)
            )
            tokens[shard] = json.loads(files["tokens"])
            traits += [Traits(**row) for row in json.loads(files["traits"])]
            overlapping.update(json.loads(files["overlapping"]))
    return Scan(tokens, traits, overlapping, benchmarks, cache.made)


def texts_of(documents: Sequence[CorpusDocument]) -> list[str]:
    """Each distinct text."""
    annotations = [document.annotation for document in documents]
    texts = chain(
        [annotation.title for annotation in annotations],
        [sentence.text for annotation in annotations for sentence in annotation.sentences],
        [edge.text for annotation in annotations for edge in annotation.dependencies],
    )
    return list(dict.fromkeys(texts))


def _scan(shard: StoredShard, benchmarks: BenchmarkText) -> Files:
    texts = texts_of(documents := shard.documents())
    found = {
        "tokens": [" ".join(tokenize(text)) for text in texts],
        "traits": [vars(Traits.of(document, benchmarks)) for document in documents],
        "overlapping": list(filter(benchmarks.overlaps_query, texts)),
    }
    return {name: json.dumps(value).encode() for name, value in found.items()}
