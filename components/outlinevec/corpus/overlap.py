"""Finds the text that benchmarks ask about, which must stay out of training."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

QUERY_RUN = 8
"""A sentence overlaps a query if they share this many words in a row, or all their words."""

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


def word_runs(sequence: Sequence[str], length: int) -> set[bytes]:
    starts = range(max(1, len(sequence) - length + 1)) if sequence else ()
    return {" ".join(sequence[start : start + length]).encode() for start in starts}


class BenchmarkText:
    def __init__(self, benchmarks: Iterable[HeldOutText]) -> None:
        self._query_runs: set[bytes] = set()
        self._report_sizes: list[int] = []
        self._reports_with: defaultdict[bytes, list[int]] = defaultdict(list)
        digest = hashlib.sha256()
        for benchmark in benchmarks:
            digest.update(repr((list(benchmark.queries), list(benchmark.reports))).encode())
            for query in benchmark.queries:
                self._query_runs |= word_runs(words(query), QUERY_RUN)
            for report in benchmark.reports:
                runs = word_runs(words(report), QUERY_RUN)
                for run in runs:
                    self._reports_with[run].append(len(self._report_sizes))
                self._report_sizes.append(len(runs))
        self.digest = digest.hexdigest()

    def overlaps_query(self, sentence: str) -> bool:
        return bool(self._query_runs) and not self._query_runs.isdisjoint(
            word_runs(words(sentence), QUERY_RUN)
        )

    def is_report(self, document: str) -> bool:
        """Whether the document's words hold half of a report, or half of them are from one."""
        if not self._report_sizes:
            return False
        runs = word_runs(words(document), QUERY_RUN)
        shared = Counter(report for run in runs for report in self._reports_with.get(run, ()))
        return any(
            count >= max(_REPORT_MIN_RUNS, _REPORT_SHARE * min(len(runs), self._report_sizes[i]))
            for i, count in shared.items()
        )
