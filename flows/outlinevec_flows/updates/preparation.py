"""Prepares a workspace's training data from its annotated corpus."""

import logging
from collections.abc import Mapping
from typing import Any

from outlinevec.corpus import pairs, prepared
from outlinevec.storage import read_json
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params

log = logging.getLogger(__name__)


def prepare_corpus(workspace: Workspace, params: Params) -> None:
    from outlinevec.corpus.held_out import HeldOut
    from outlinevec.corpus.overlap import BenchmarkText
    from outlinevec.corpus.preparation.pairing import write_pairs
    from outlinevec.corpus.preparation.prepare import prepare
    from outlinevec.corpus.preparation.scan import scan_corpus
    from outlinevec.corpus.preparation.selection import select_documents
    from outlinevec.evaluation.benchmarks import load_benchmarks
    from outlinevec_flows.versioning.fingerprints import fingerprint
    from outlinevec_flows.versioning.imports import reach

    settings = params.prepare
    benchmarks = load_benchmarks(workspace.benchmarks, params.benchmarks, settings.train_on_labels)
    held_out = BenchmarkText(task.held_out() for task in benchmarks.tasks.values())
    code = fingerprint(reach([scan_corpus.__module__]))
    scan = scan_corpus(workspace.corpus, held_out, workspace.shards / "prepare", code)
    log.info("scanned %d of %d shards; any others were up to date", scan.scanned, len(scan.shards))
    shares = settings.near_copy_similarity, settings.dev_share, settings.test_share
    selection = select_documents(
        scan.traits, *shares, params.splits, settings.dev_sentences, HeldOut.read(workspace.state)
    )
    summary = prepare(
        scan, selection, settings, params.seed, workspace.prepared, arrays=params.recurrent
    )
    counts = write_pairs(scan, selection, workspace.pairs, benchmarks.labels)
    asked = (settings.dev_share, settings.test_share), bool(settings.dev_sentences)
    if asked != (selection.shares.documents, bool(selection.sentence_shares)):
        log.warning(
            "`prepare` in params.yaml would hold out text that the registered models have learned, "
            "so the earlier splits stay; make a new workspace for the new ones"
        )
    log.info("pairs found, by kind: %s", _listed(counts))
    log.info("documents left out: %s", _listed(summary.dropped_documents))
    if params.recurrent:
        log.info("documents for the recurrent families: %s", _listed(summary.documents))
        log.info("sentences that they predict: %s", _listed(summary.targets))
        log.info("sentences that they leave out: %s", _listed(summary.dropped_sentences))


def _listed(counts: Mapping[Any, int]) -> str:
    return "; ".join(f"{name} {count:,}" for name, count in counts.items() if count) or "none"


def is_outdated(workspace: Workspace) -> bool:
    """Whether data/prepared or data/pairs is in an earlier format, which nothing reads."""
    formats = {
        workspace.prepared / prepared.HEADER: prepared.FORMAT,
        workspace.pairs / pairs.HEADER: pairs.FORMAT,
    }
    return any(path.exists() and read_json(path)["format"] < now for path, now in formats.items())


def rebuild_outdated(workspace: Workspace, params: Params) -> None:
    """For what reads that data before any run has rebuilt it. The caller holds the run lock."""
    if is_outdated(workspace):
        log.info("an earlier release prepared the training data, so it is prepared again")
        prepare_corpus(workspace, params)
