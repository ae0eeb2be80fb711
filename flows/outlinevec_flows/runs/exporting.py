"""Writes a model's int8 form, if the development data says that it is as good."""

import logging
from functools import partial
from pathlib import Path

from outlinevec.errors import OutlinevecError
from outlinevec.evaluation.comparison import DevelopmentSets
from outlinevec.evaluation.encoders import Prompted, cached
from outlinevec.models.embedder import Embedder
from outlinevec.models.loading import load_folder
from outlinevec.models.quantizing import write_int8
from outlinevec.storage import replacing
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import read_params
from outlinevec_flows.runs.suite import open_suite

log = logging.getLogger(__name__)

MOST_LOST = 0.005


def export_int8(workspace: Workspace, model: Embedder, identity: str, folder: Path) -> str:
    """Return its version's name."""
    suite = open_suite(workspace, read_params(workspace))
    sets = DevelopmentSets.of(suite)
    if not sets.weights:
        raise OutlinevecError("there are no development queries to check int8 on; add documents")
    with replacing(folder) as draft:
        write_int8(model, draft)
        small = load_folder(draft)
        log.info("scoring %s on the development queries", small.version)
        before = sets.score(cached(suite.vectors, identity, lambda: model))
        cut = (partial(encode, truncate=True) for encode in (small.encode, small.encode_query))
        after = sets.score(Prompted(*cut))
        scores = f"{after:.4f} on the {sets.basis}, and float32 {before:.4f}"
        if not after >= before - MOST_LOST:
            raise OutlinevecError(
                f"int8 scores {scores}; it may lose only {MOST_LOST}, so export without --int8"
            )
    log.info("int8 scores %s", scores)
    return small.version
