"""Decides which documents are used, and what is held out of training."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from outlinevec.corpus.copies import PERMUTATIONS, near_copies, signature
from outlinevec.corpus.held_out import HeldOut
from outlinevec.corpus.overlap import BenchmarkText, words
from outlinevec.corpus.passages import is_prose
from outlinevec.corpus.records import Column, Record, flags, numbers, objects
from outlinevec.corpus.shards import CorpusDocument
from outlinevec.corpus.splits import SPLITS, Split, assign_splits, split_of
from outlinevec.sources.addresses import is_web


@dataclass(frozen=True)
class Selection:
    """The recurrent families always hold out documents, by `splits`.

    With shares of sentences, the pretrained families learn from every document, and hold out
    sentences by a hash of their text. Only the `fixed` documents then keep their split.
    """

    splits: dict[str, Split]
    benchmark_reports: frozenset[str]
    near_copies: dict[str, str]  # each with the document that it copies
    without_prose: frozenset[str]
    shares: HeldOut
    fixed: frozenset[str]

    @property
    def sentence_shares(self) -> tuple[float, float] | None:
        return self.shares.sentences

    def is_held_whole(self, name: str) -> bool:
        return self.splits[name] != "train" and (not self.sentence_shares or name in self.fixed)

    def held_out_of(self, document: CorpusDocument) -> dict[str, Split]:
        """The split of each prose sentence that no model may learn from."""
        name = document.entry.identity
        prose = (s.text for s in document.annotation.sentences if is_prose(s))
        if self.is_held_whole(name):
            return dict.fromkeys(prose, self.splits[name])
        splits = {text: split_of(text, *self.sentence_shares or (0, 0)) for text in prose}
        return {text: split for text, split in splits.items() if split != "train"}


@dataclass(frozen=True)
class Traits(Record):
    """All that the selection needs to know of some documents."""

    identities: Column
    sources: Column
    split_keys: Column
    posted: Column
    is_report: Column
    has_prose: Column
    sizes: Column
    signatures: Column

    @classmethod
    def of(cls, documents: Sequence[CorpusDocument], benchmarks: BenchmarkText) -> Self:
        entries = [document.entry for document in documents]
        # The title may be only the file's name, which a copy does not share.
        bodies = [[s for s in d.annotation.sentences if s.role != "title"] for d in documents]
        prose = [words(" ".join(s.text for s in body if s.role != "code")) for body in bodies]
        return cls(
            objects(entry.identity for entry in entries),
            objects(entry.source for entry in entries),
            objects(entry.split_key for entry in entries),
            # A file's date may be its original's, copied with the rest.
            objects(
                entry.date if entry.date and is_web(entry.identity) else "" for entry in entries
            ),
            flags(benchmarks.is_report(words(" ".join(s.text for s in body))) for body in bodies),
            flags(prose),
            numbers(sum(map(is_prose, body)) for body in bodies),
            np.concatenate(list(map(signature, prose))),
        )


def select_documents(
    traits: Iterable[Traits],
    similarity: float,
    dev_share: float,
    test_share: float,
    source_splits: Mapping[str, Split] | None = None,
    dev_sentences: int = 0,
    earlier: HeldOut | None = None,
) -> Selection:
    """A source in `source_splits` goes into that split whole, less its copies of training text.

    No more is held out than was `earlier`.
    """
    fixed: dict[str, Split] = {}
    reports, without_prose, signed, sizes, keys = set(), set(), [], {}, {}
    for some in traits:
        signatures = some.signatures.reshape(-1, PERMUTATIONS)
        for place, name in enumerate(some.identities):
            if some.is_report[place]:
                reports.add(name)
            elif not some.has_prose[place]:
                without_prose.add(name)
            else:
                if split := (source_splits or {}).get(some.sources[place]):
                    fixed[name] = split
                rank = SPLITS.index(split or "train")
                signed.append((rank, some.posted[place], name, signatures[place]))
                keys[name], sizes[name] = some.split_keys[place], int(some.sizes[place])
    signed.sort(key=lambda row: row[:3])
    copies = near_copies([(name, values) for *_, name, values in signed], similarity)
    kept = [name for *_, name, _ in signed if name not in copies]
    factor = min(1, dev_sentences / (dev_share * max(1, sum(sizes[name] for name in kept))))
    sentences = (factor * dev_share, factor * test_share) if dev_sentences else None
    shares = HeldOut((dev_share, test_share), sentences).within(earlier)
    drawn = assign_splits([keys[name] for name in kept if name not in fixed], *shares.documents)
    splits = {name: drawn[keys[name]] for name in kept if name not in fixed}
    splits |= {name: fixed[name] for name in kept if name in fixed}
    left_out = frozenset(reports), copies, frozenset(without_prose)
    return Selection(splits, *left_out, shares, frozenset(fixed))
