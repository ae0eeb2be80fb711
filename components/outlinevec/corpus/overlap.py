"""Finds text that must stay out of training: near-copies, and what the benchmarks ask about."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from datasketch import MinHash, MinHashLSH

QUERY_RUN = 8
"""A sentence overlaps a query if they share this many words in a row, or all their words."""

_COPY_RUN = 5
_PERMUTATIONS = 128
_REPORT_SHARE = 0.5
_REPORT_MIN_RUNS = 40  # less is a quotation, which the check on sentences catches

_WORD = re.compile(r"[^\W_]+")
_LINK_TARGET = re.compile(r"\]\([^()\s]*\)")


@dataclass(frozen=True)
class HeldOutText:
    """A benchmark's development and test queries, and the reports that they come from."""

    queries: Sequence[str] = ()
    reports: Sequence[str] = ()


def words(text: str) -> list[str]:
    """Folded words, so that punctuation, case and Markdown links hide no overlap."""
    return _WORD.findall(_LINK_TARGET.sub(" ", text).casefold())


def _runs(sequence: Sequence[str], length: int) -> set[bytes]:
    starts = range(max(1, len(sequence) - length + 1)) if sequence else ()
    return {" ".join(sequence[start : start + length]).encode() for start in starts}


class BenchmarkText:
    def __init__(self, benchmarks: Iterable[HeldOutText]) -> None:
        self._query_runs: set[bytes] = set()
        self._report_sizes: list[int] = []
        self._reports_with: defaultdict[bytes, list[int]] = defaultdict(list)
        for benchmark in benchmarks:
            for query in benchmark.queries:
                self._query_runs |= _runs(words(query), QUERY_RUN)
            for report in benchmark.reports:
                runs = _runs(words(report), QUERY_RUN)
                for run in runs:
                    self._reports_with[run].append(len(self._report_sizes))
                self._report_sizes.append(len(runs))

    def overlaps_query(self, sentence: str) -> bool:
        return bool(self._query_runs) and not self._query_runs.isdisjoint(
            _runs(words(sentence), QUERY_RUN)
        )

    def is_report(self, document: Sequence[str]) -> bool:
        """Whether the document's words hold half of a report, or half of them are from one."""
        if not self._report_sizes:
            return False
        runs = _runs(document, QUERY_RUN)
        shared = Counter(report for run in runs for report in self._reports_with.get(run, ()))
        return any(
            count >= max(_REPORT_MIN_RUNS, _REPORT_SHARE * min(len(runs), self._report_sizes[i]))
            for i, count in shared.items()
        )


def signature(document: Sequence[str]) -> MinHash:
    minhash = MinHash(_PERMUTATIONS, hashfunc=zlib.crc32)
    runs = list(_runs(document, _COPY_RUN))
    for start in range(0, len(runs), 10_000):  # each batch is a (runs, permutations) matrix
        minhash.update_batch(runs[start : start + 10_000])
    return minhash


def near_copies(documents: Iterable[tuple[str, MinHash]], similarity: float) -> dict[str, str]:
    """Map each document to an earlier one with at least this Jaccard similarity, if any."""
    # The index only proposes; a looser threshold there keeps it from missing true copies.
    index = MinHashLSH(threshold=0.75 * similarity, num_perm=_PERMUTATIONS)
    kept: dict[str, MinHash] = {}
    copies: dict[str, str] = {}
    for identity, minhash in documents:
        alike = [name for name in index.query(minhash) if minhash.jaccard(kept[name]) >= similarity]
        if alike:
            copies[identity] = min(alike)
        else:
            kept[identity] = minhash
            index.insert(identity, minhash)
    return copies
