"""Decides which documents are used, and what is held out of training."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from outlinevec.corpus.copies import near_copies, signature
from outlinevec.corpus.overlap import BenchmarkText, words
from outlinevec.corpus.passages import is_prose
from outlinevec.corpus.shards import CorpusDocument
from outlinevec.corpus.splits import SPLITS, Split, assign_splits, split_of
from outlinevec.sources.addresses import is_web


@dataclass(frozen=True)
class Selection:
    """The recurrent families always hold out documents, by `splits`.

    With `sentence_shares`, the pretrained families learn from every document, and hold out
    sentences by a hash of their text. Only the `fixed` documents then keep their split.
    """

    splits: dict[str, Split]
    benchmark_reports: frozenset[str]
    near_copies: dict[str, str]  # each with the document that it copies
    without_prose: frozenset[str]
    sentence_shares: tuple[float, float] | None = None  # of dev and test
    fixed: frozenset[str] = field(default_factory=frozenset)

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


def select_documents(
    documents: Iterable[CorpusDocument],
    benchmarks: BenchmarkText,
    similarity: float,
    dev_share: float,
    test_share: float,
    source_splits: Mapping[str, Split] | None = None,
    dev_sentences: int = 0,
) -> Selection:
    """A source in `source_splits` goes into that split whole, less its copies of training text."""
    fixed: dict[str, Split] = {}
    reports, without_prose, signed, sizes, keys = set(), set(), [], {}, {}
    for document in documents:
        entry = document.entry
        # The title may be only the file's name, which a copy does not share.
        body = [s for s in document.annotation.sentences if s.role != "title"]
        prose = words(" ".join(s.text for s in body if s.role != "code"))
        if benchmarks.is_report(words(" ".join(s.text for s in body))):
            reports.add(entry.identity)
        elif not prose:
            without_prose.add(entry.identity)
        else:
            if split := (source_splits or {}).get(entry.source):
                fixed[entry.identity] = split
            # A file's date may be its original's, copied with the rest.
            posted = entry.date if entry.date and is_web(entry.identity) else ""
            order = SPLITS.index(split or "train"), posted
            signed.append((order, entry.identity, signature(prose)))
            keys[entry.identity] = entry.split_key
            sizes[entry.identity] = sum(map(is_prose, body))
    signed.sort(key=lambda row: row[:2])
    copies = near_copies(((identity, minhash) for _, identity, minhash in signed), similarity)
    kept = [identity for _, identity, _ in signed if identity not in copies]
    drawn = assign_splits([keys[name] for name in kept if name not in fixed], dev_share, test_share)
    splits = {name: drawn[keys[name]] for name in kept if name not in fixed}
    splits |= {name: fixed[name] for name in kept if name in fixed}
    # The shares only shrink as a corpus grows, so no champion has learned what is held out later.
    factor = min(1, dev_sentences / (dev_share * max(1, sum(sizes[name] for name in kept))))
    shares = (factor * dev_share, factor * test_share) if dev_sentences else None
    left_out = frozenset(reports), copies, frozenset(without_prose)
    return Selection(splits, *left_out, shares, frozenset(fixed))
