"""Builds the tagger for the workspace's catalog, if any, and teaches it the corrections."""

import logging
from functools import cache
from typing import TYPE_CHECKING

from outlinevec.storage import replacing, write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.versioning.graph import Stage

if TYPE_CHECKING:
    from outlinevec.models.vector_cache import Encode

log = logging.getLogger(__name__)

_FOLDER = "data/tagger"


def tagger(workspace: Workspace, params: Params) -> None:
    if not (catalog := params.tagging.file(workspace)):
        with replacing(workspace.root / _FOLDER) as draft:
            write_text(draft / "none.txt", "params.yaml names no tagging.catalog.\n")
        return

    from outlinevec.corpus.shards import read_corpus
    from outlinevec.evaluation.judgments.versions import read_part
    from outlinevec.models.bases import find_base
    from outlinevec.models.transformer.embedder import TransformerEmbedder
    from outlinevec.models.vector_cache import VectorCache
    from outlinevec.registry.store import open_store
    from outlinevec.registry.tracking import new_run, running
    from outlinevec.tagging.tagger import encoder
    from outlinevec.tagging.updating import Inputs, update_tagger
    from outlinevec_flows.versioning.fingerprints import fingerprint_file

    @cache
    def open_base(name: str) -> "Encode":
        model = TransformerEmbedder.of_base(find_base(name, workspace.root))
        return encoder(model.for_bulk(VectorCache(workspace.vectors)))

    fingerprint = fingerprint_file(workspace, "tagger").read_text().strip()
    inputs = Inputs(catalog, params.base_models[0], fingerprint, open_base)
    corrections = read_part(workspace, "corrections").corrections
    corpus = read_corpus(workspace.corpus)
    if not (decision := update_tagger(workspace.root / _FOLDER, inputs, corrections, corpus)):
        return
    outcome = "refused" if decision.refusals else "promoted"
    tags = {"stage": "tagger", "tagger": decision.tagger, "outcome": outcome}
    with running(new_run(open_store(workspace), "tagger", tags)) as run:
        settings = {"catalog_sha256": decision.catalog, "base": inputs.base}
        run.log(metrics=decision.scores, params=settings)
    for refusal in decision.refusals:
        log.warning("a new tagger is refused: %s; delete %s to start anew", refusal, _FOLDER)
    log.info("%s tags with %s", decision.tagger, catalog.name)


STAGE = Stage(
    name="tagger",
    run=tagger,
    deps=["data/corpus", "data/judgments/corrections.json"],
    outs=[_FOLDER],
)
