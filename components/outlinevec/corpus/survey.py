"""What is costly to find out about a shard and depends on no other: hashes, tokens and overlaps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from pathlib import Path

import numpy as np

from outlinevec.corpus.keys import keys_of, positions
from outlinevec.corpus.overlap import BenchmarkText
from outlinevec.corpus.passages import is_prose
from outlinevec.corpus.records import Column, Record, flags, numbers, objects, spans
from outlinevec.corpus.selection import Selection, Traits
from outlinevec.corpus.shard_cache import Cached, ShardCache, shard_cache
from outlinevec.corpus.shards import CorpusDocument, StoredShard, stored_shards
from outlinevec.document import Annotation
from outlinevec.progress import counted
from outlinevec.tokens import tokenize


@dataclass(frozen=True)
class Keys(Record):
    """By text, in the order of `texts_of`."""

    keys: Column
    as_read: Column  # the key of what a recurrent model sees of it
    overlaps: Column  # whether it overlaps a benchmark's query
    lengths: Column  # in tokens


@dataclass(frozen=True)
class Tokens(Record):
    words: Column
    tokens: Column  # places in `words`
    offsets: Column

    def of(self, texts: Column, most: int | None = None) -> tuple[Column, Column]:
        """These texts' tokens in a row, and how many each has."""
        lengths = np.diff(self.offsets)[texts]
        lengths = lengths.clip(max=most) if most else lengths
        return self.tokens[spans(self.offsets[texts], lengths)], lengths


@dataclass(frozen=True)
class Contents(Record):
    identities: Column
    titled: Column  # whether a document has a title, and that or some body text may be used
    prose: Column  # the keys of each document's distinct prose sentences
    prose_counts: Column
    linked: Column  # the documents that the shard links to


def texts_of(documents: Sequence[CorpusDocument]) -> dict[str, int]:
    """A number for each distinct text."""
    annotations = [document.annotation for document in documents]
    texts = chain(
        [annotation.title for annotation in annotations],
        [sentence.text for annotation in annotations for sentence in annotation.sentences],
        [edge.text for annotation in annotations for edge in annotation.dependencies],
    )
    return {text: number for number, text in enumerate(dict.fromkeys(texts))}


@dataclass(frozen=True)
class SurveyedShard:
    stored: StoredShard
    found: Cached

    def held_out(self, selection: Selection) -> object:
        """All that `selection` says of this shard's own text, for a cache's key."""
        contents = self.found.read(Contents)
        dev, test = selection.sentence_shares or (0, 0)
        places = positions(contents.prose)
        fates = [
            (selection.splits[name], selection.is_held_whole(name))
            if name in selection.splits
            else None
            for name in contents.identities
        ]
        sentences = [np.flatnonzero(held).tolist() for held in (places < dev, places >= 1 - test)]
        return self.found.path.name, fates, sentences


@dataclass(frozen=True)
class Survey:
    shards: list[SurveyedShard]
    benchmarks: BenchmarkText
    max_words: int
    cache: ShardCache

    def traits(self) -> Iterator[Traits]:
        return (shard.found.read(Traits) for shard in self.shards)


@contextmanager
def surveyed(
    corpus: Path,
    benchmarks: BenchmarkText,
    max_words: int,
    folder: Path | None = None,
    version: str = "",
) -> Iterator[Survey]:
    """`folder` and `version` are those of `shard_cache`."""
    with shard_cache(folder, version) as cache:
        shards, stored = [], stored_shards(corpus)
        for shard in counted(stored, len(stored), "shards surveyed"):
            inputs = "survey", shard.digest(), benchmarks.digest, max_words
            found = cache.get(inputs, partial(_survey, shard, benchmarks, max_words))
            shards.append(SurveyedShard(shard, found))
        yield Survey(shards, benchmarks, max_words, cache)


def _opening(annotation: Annotation) -> Iterator[str]:
    """A query that is just a page's name must not cost the page every link to it."""
    yield annotation.title
    yield from (s.text for s in annotation.sentences if s.role == "body" and is_prose(s))


def _survey(shard: StoredShard, benchmarks: BenchmarkText, max_words: int) -> Iterator[Record]:
    documents = shard.documents()
    yield Traits.of(documents, benchmarks)

    texts = texts_of(documents)
    keys, overlaps = keys_of(texts), flags(map(benchmarks.overlaps_query, texts))
    rows = list(map(tokenize, texts))
    lengths = numbers(map(len, rows))
    yield Keys(keys, keys_of(" ".join(row[:max_words]).lower() for row in rows), overlaps, lengths)
    words: defaultdict[str, int] = defaultdict(count().__next__)
    tokens = numbers(map(words.__getitem__, chain.from_iterable(rows)))
    yield Tokens(objects(words), tokens, np.cumsum(np.pad(lengths, (1, 0))))

    annotations = [document.annotation for document in documents]
    prose = [sorted({texts[s.text] for s in a.sentences if is_prose(s)}) for a in annotations]
    yield Contents(
        objects(document.entry.identity for document in documents),
        flags(a.title and any(not overlaps[texts[t]] for t in _opening(a)) for a in annotations),
        keys[numbers(chain.from_iterable(prose))],
        numbers(map(len, prose)),
        objects(sorted({d.linked for a in annotations for d in a.dependencies if d.linked})),
    )
