"""The forms in which a model is exported that give other vectors, and so have other names."""

import logging
from functools import partial
from pathlib import Path

from tokenizers import Tokenizer

from outlinevec.errors import OutlinevecError
from outlinevec.evaluation.comparison import DevelopmentSets
from outlinevec.evaluation.encoders import Prompted, cached
from outlinevec.models.bases import find_base
from outlinevec.models.embedder import Embedder
from outlinevec.models.loading import load_folder
from outlinevec.models.static.embedder import StaticEmbedder
from outlinevec.models.transformer.embedder import open_base
from outlinevec.models.transformer.quantizing import write_int8
from outlinevec.storage import replacing
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import read_params
from outlinevec_flows.runs.suite import open_suite
from outlinevec_flows.runtime.run_lock import only_run
from outlinevec_flows.updates.preparation import is_outdated, rebuild_outdated

log = logging.getLogger(__name__)

MOST_LOST = 0.005


def without_words(workspace: Workspace, model: Embedder) -> Embedder:
    """An earlier release's `static`, less the corpus's words, which it then reads in pieces."""
    assert isinstance(model, StaticEmbedder)  # the recurrent families are not exported
    refusal = (
        f"{model.version} may list words of its corpus, and they can be left out only with the "
        f"base model that it started from, {model.base}; `outlinevec run` trains one that has none"
    )
    try:
        base = find_base(model.base, workspace.root, download=True)
    except OutlinevecError as error:
        raise OutlinevecError(refusal) from error
    tokenizer = Tokenizer.from_str(open_base(base).tokenizer.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if not tokenizer.get_vocab().items() <= model.tokenizer.get_vocab().items():
        raise OutlinevecError(refusal)
    clean = StaticEmbedder(tokenizer, model.table[: tokenizer.get_vocab_size()], model.base)
    clean.version = model.version
    if words := len(model.table) - len(clean.table):
        clean.version += "-pieces"
        log.warning(
            "%s has %d words of its corpus as tokens, and the export leaves them out; a text that "
            "holds one gets another vector, so do not mix the two models' vectors",
            *(model.version, words),
        )
    return clean


def export_int8(workspace: Workspace, model: Embedder, identity: str, folder: Path) -> str:
    """Only if the development data says that it is as good. Return its version's name."""
    params = read_params(workspace)
    if is_outdated(workspace):
        with only_run(workspace):
            rebuild_outdated(workspace, params)
    suite = open_suite(workspace, params)
    sets = DevelopmentSets.of(suite)
    if not sets.weights:
        raise OutlinevecError("there are no development queries to check int8 on; add documents")
    with replacing(folder) as draft:
        write_int8(model, draft)
        small = load_folder(draft)
        log.info("scoring %s on the development queries", small.version)
        marks = sets.mark(cached(suite.vectors, identity, lambda: model))
        before = (sets := sets.without_saturated([marks])).merit(marks)
        cut = (partial(encode, truncate=True) for encode in (small.encode, small.encode_query))
        after = sets.score(Prompted(*cut))
        scores = f"{after:.4f} on the {sets.basis}, and float32 {before:.4f}"
        if not after >= before - MOST_LOST:
            raise OutlinevecError(
                f"int8 scores {scores}; it may lose only {MOST_LOST}, so export without --int8"
            )
    log.info("int8 scores %s", scores)
    return small.version
