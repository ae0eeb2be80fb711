"""The annotated corpus into training examples."""

import logging
from collections.abc import Mapping
from typing import Any

from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.versioning.graph import Stage

log = logging.getLogger(__name__)


def prepare(workspace: Workspace, params: Params) -> None:
    from outlinevec.corpus import pairing
    from outlinevec.corpus import prepare as preparing
    from outlinevec.corpus.held_out import HeldOut
    from outlinevec.corpus.overlap import BenchmarkText
    from outlinevec.corpus.selection import select_documents
    from outlinevec.corpus.survey import surveyed
    from outlinevec.evaluation.benchmarks import load_benchmarks
    from outlinevec_flows.versioning.fingerprints import fingerprint
    from outlinevec_flows.versioning.imports import reach

    settings = params.prepare
    benchmarks = load_benchmarks(workspace.benchmarks, params.benchmarks, settings.train_on_labels)
    held_out = BenchmarkText(task.held_out() for task in benchmarks.tasks.values())
    shares = settings.near_copy_similarity, settings.dev_share, settings.test_share
    code = fingerprint(reach([preparing.__name__, pairing.__name__]))
    cache, earlier = workspace.shards / "prepare", HeldOut.read(workspace.state)
    with surveyed(workspace.corpus, held_out, settings.max_words, cache, code) as survey:
        selection = select_documents(
            survey.traits(), *shares, params.splits, settings.dev_sentences, earlier
        )
        summary = preparing.prepare(
            survey, selection, settings, params.seed, workspace.prepared, arrays=params.recurrent
        )
        pairs = pairing.write_pairs(survey, selection, workspace.pairs, benchmarks.labels)
    asked = (settings.dev_share, settings.test_share), bool(settings.dev_sentences)
    if asked != (selection.shares.documents, bool(selection.sentence_shares)):
        log.warning(
            "`prepare` in params.yaml would hold out text that the registered models have learned, "
            "so the earlier splits stay; make a new workspace for the new ones"
        )
    made, used = survey.cache.made, len(survey.cache.used)
    log.info("computed %d of %d partial results; any others were up to date", made, used)
    log.info("pairs to train on, by kind: %s", _listed(pairs))
    log.info("documents left out: %s", _listed(summary.dropped_documents))
    if params.recurrent:
        log.info("documents for the recurrent families: %s", _listed(summary.documents))
        log.info("sentences that they predict: %s", _listed(summary.targets))
        log.info("sentences that they leave out: %s", _listed(summary.dropped_sentences))


def _listed(counts: Mapping[Any, int]) -> str:
    return "; ".join(f"{name} {count:,}" for name, count in counts.items() if count) or "none"


STAGE = Stage(
    name="prepare",
    run=prepare,
    deps=["data/corpus", "reports/validation.json", "data/benchmarks"],
    # Not `sources`, which DVC would copy into dvc.lock. Their splits are in the fingerprint.
    params=["seed", "benchmarks", "prepare"],
    outs=["data/prepared", "data/pairs"],
)
