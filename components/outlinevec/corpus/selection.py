"""Decides which documents are used, and in which split."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from outlinevec.corpus.copies import near_copies, signature
from outlinevec.corpus.overlap import BenchmarkText, words
from outlinevec.corpus.shards import CorpusDocument
from outlinevec.corpus.splits import SPLITS, Split, assign_splits
from outlinevec.sources.addresses import is_web


@dataclass(frozen=True)
class Selection:
    splits: dict[str, Split]
    benchmark_reports: frozenset[str]
    near_copies: dict[str, str]  # each with the document that it copies
    without_prose: frozenset[str]


def select_documents(
    documents: Iterable[CorpusDocument],
    benchmarks: BenchmarkText,
    similarity: float,
    dev_share: float,
    test_share: float,
    source_splits: Mapping[str, Split] | None = None,
) -> Selection:
    """A source in `source_splits` goes into that split whole, less its copies of training text."""
    fixed: dict[str, Split] = {}
    reports, without_prose, signed = set(), set(), []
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
    signed.sort(key=lambda row: row[:2])
    copies = near_copies(((identity, minhash) for _, identity, minhash in signed), similarity)
    kept = [identity for _, identity, _ in signed if identity not in copies]
    splits = assign_splits([name for name in kept if name not in fixed], dev_share, test_share)
    splits |= {name: fixed[name] for name in kept if name in fixed}
    return Selection(splits, frozenset(reports), copies, frozenset(without_prose))
