"""Decides which documents are used, and what is held out of training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from outlinevec.corpus.held_out import HeldOut
from outlinevec.corpus.overlap import BenchmarkText, words
from outlinevec.corpus.passages import is_prose
from outlinevec.corpus.preparation.copies import near_copies, signature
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
class Traits:
    """All that the selection needs to know of a document."""

    identity: str
    source: str
    split_key: str
    posted: str
    is_report: bool
    has_prose: bool
    size: int  # in prose sentences
    signature: str

    @classmethod
    def of(cls, document: CorpusDocument, benchmarks: BenchmarkText) -> Self:
        entry = document.entry
        # The title may be only the file's name, which a copy does not share.
        body = [s for s in document.annotation.sentences if s.role != "title"]
        prose = words(" ".join(s.text for s in body if s.role != "code"))
        return cls(
            entry.identity,
            entry.source,
            entry.split_key,
            # A file's date may be its original's, copied with the rest.
            entry.order_key if is_web(entry.identity) else "",
            benchmarks.is_report(" ".join(s.text for s in body)),
            bool(prose),
            sum(map(is_prose, body)),
            signature(prose),
        )


def select_documents(
    traits: Sequence[Traits],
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
    reports = frozenset(one.identity for one in traits if one.is_report)
    without_prose = frozenset(one.identity for one in traits if not one.has_prose) - reports
    usable = [one for one in traits if one.has_prose and not one.is_report]
    named = source_splits or {}
    fixed = {one.identity: named[one.source] for one in usable if one.source in named}
    usable.sort(key=lambda t: (SPLITS.index(named.get(t.source, "train")), t.posted, t.identity))
    copies = near_copies([(one.identity, one.signature) for one in usable], similarity)
    kept = [one for one in usable if one.identity not in copies]
    factor = min(1, dev_sentences / (dev_share * max(1, sum(one.size for one in kept))))
    sentences = (factor * dev_share, factor * test_share) if dev_sentences else None
    shares = HeldOut((dev_share, test_share), sentences).within(earlier)
    keys = [one.split_key for one in kept if one.identity not in fixed]
    drawn = assign_splits(keys, *shares.documents)
    splits = {one.identity: fixed.get(one.identity) or drawn[one.split_key] for one in kept}
    return Selection(splits, reports, copies, without_prose, shares, frozenset(fixed))
