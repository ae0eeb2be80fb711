"""What the corpus is made of, whose it is, and what was left out."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow.parquet as pq

from outlinevec import tlp
from outlinevec.corpus.pairs import Pairs
from outlinevec.corpus.shards import read_summary
from outlinevec.corpus.splits import SPLITS
from outlinevec.sources.found import Quarantined
from outlinevec.storage import read_json
from outlinevec.workspace import Workspace
from outlinevec_flows.config.datasets import Dataset, read_datasets
from outlinevec_flows.config.params import Params
from outlinevec_flows.report.charts import Bar, counts
from outlinevec_flows.updates.catalog_status import read_catalog

_EXAMPLES, _HOSTS = 3, 3
_USER = re.compile(r"(?<=://)(?:[^/\s:]*:\S*|[^/\s]*)@")
_QUERY = re.compile(r"(://[^\s?#]*)[?#]\S*")
_HOST = re.compile(r"https?://([\w.-]+)")
_SAMPLE = Dataset(
    folder="corpora/sample", credit="fictional, model-written posts", licence="part of outlinevec"
)


@dataclass(frozen=True)
class Source:
    name: str
    documents: Counter[str]  # by split, or "left out"
    hosts: list[str]  # the most common in its documents' addresses
    terms: str


@dataclass(frozen=True)
class QuarantineGroup:
    reason: str
    count: int
    examples: list[tuple[str, str]]  # a path and what was wrong


@dataclass(frozen=True)
class MakeUp:
    sources: list[Source]
    documents: int
    sentences: int
    dates: list[str]  # of the documents that have one, in order
    dependencies: list[Bar]
    dropped_documents: list[Bar]
    dropped_sentences: list[Bar]
    quarantine: list[QuarantineGroup]
    failing: dict[str, str]  # the sources that could not be read, each with why
    benchmarks: dict[str, str]  # each with its terms
    markings: dict[str, int]  # the documents that have each TLP marking, the strictest first

    @property
    def splits(self) -> list[str]:
        """Those that have a document."""
        return [s for s in (*SPLITS, "left out") if any(one.documents[s] for one in self.sources)]


def make_up(workspace: Workspace, params: Params, pairs: Pairs) -> MakeUp:
    columns = ["document", "source", "url", "date", "marking"]
    table = pq.read_table(workspace.corpus / "documents", columns=columns).to_pydict()
    fates = {name: split for name, _, split in pairs.documents}
    documents: defaultdict[str, Counter[str]] = defaultdict(Counter)
    hosts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for name, source, url in zip(table["document"], table["source"], table["url"], strict=True):
        documents[source][fates.get(name, "left out")] += 1
        if found := _HOST.match(without_secrets(url or "")):
            hosts[source][found[1]] += 1

    datasets = read_datasets(workspace)
    published = {
        source.name: dataset
        for source in params.sources
        for dataset in (*datasets.values(), _SAMPLE)
        if source.location(workspace).is_relative_to(workspace.data / dataset.folder)
    }
    summary, status = read_summary(workspace.corpus), read_catalog(workspace, params)
    prepared = read_json(workspace.prepared / "prepared.json")
    return MakeUp(
        [
            Source(
                name,
                split,
                [h for h, _ in hosts[name].most_common(_HOSTS)],
                _terms(published.get(name)),
            )
            for name, split in sorted(documents.items(), key=lambda item: -item[1].total())
        ],
        summary.documents,
        summary.sentences,
        sorted(date[:10] for date in table["date"] if date),
        counts(summary.dependencies.items()),
        counts(prepared["dropped_documents"].items()),
        counts(prepared["dropped_sentences"].items()),
        _by_reason(status.quarantine),
        {source.name: without_secrets("; ".join(source.faults)) for source in status.failing},
        {
            name: _terms(dataset)
            for name, dataset in datasets.items()
            if name in params.datasets
            and dataset.folder.startswith("benchmarks/")
            and dataset not in published.values()
        },
        {name: count for name in reversed(tlp.MARKINGS) if (count := table["marking"].count(name))},
    )


def without_secrets(text: str) -> str:
    """Take the user, password and query out of each URL in `text`."""
    return _QUERY.sub(r"\1", _USER.sub("", text))


def _terms(dataset: Dataset | None) -> str:
    if dataset is None:
        return "unknown licence: check it before you share a model"
    use = ", for non-commercial use only" if dataset.non_commercial else ""
    return f"{dataset.licence}{use} ({dataset.credit})"


def _by_reason(quarantine: Iterable[Quarantined]) -> list[QuarantineGroup]:
    groups: defaultdict[str, list[Quarantined]] = defaultdict(list)
    for quarantined in quarantine:
        groups[quarantined.reason].append(quarantined)
    return [
        QuarantineGroup(
            reason,
            len(group),
            [(without_secrets(r.path), without_secrets(r.detail)) for r in group[:_EXAMPLES]],
        )
        for reason, group in sorted(groups.items(), key=lambda item: -len(item[1]))
    ]
