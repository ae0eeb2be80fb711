"""The annotated corpus into training examples."""

import logging
from collections.abc import Mapping
from typing import Any

from outlinevec.corpus import prepare as preparing
from outlinevec.corpus.overlap import BenchmarkText
from outlinevec.evaluation.benchmarks import load_benchmarks
from outlinevec.workspace import Workspace
from outlinevec_flows.params import Params

log = logging.getLogger(__name__)


def prepare(workspace: Workspace, params: Params) -> None:
    benchmarks = load_benchmarks(workspace.benchmarks, params.benchmarks)
    summary = preparing.prepare(
        workspace.corpus,
        BenchmarkText(task.held_out() for task in benchmarks.tasks.values()),
        preparing.PrepareSettings(**params.prepare.model_dump()),
        params.seed,
        workspace.prepared,
    )
    log.info("documents: %s", _listed(summary.documents))
    log.info("targets: %s", _listed(summary.targets))
    log.info("documents left out: %s", _listed(summary.dropped_documents))
    log.info("sentences left out: %s", _listed(summary.dropped_sentences))


def _listed(counts: Mapping[Any, int]) -> str:
    return "; ".join(f"{name} {count:,}" for name, count in counts.items() if count) or "none"
