"""`hybrid`: `static` in one vector with the frozen base, or with `transformer` if trained."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from outlinevec.models.families import Inputs
from outlinevec.models.hybrid.settings import HybridSettings
from outlinevec.models.transformer import UNADAPTED

if TYPE_CHECKING:
    from outlinevec.models.embedder import Embedder


def _join(inputs: Inputs, parts: Sequence["Embedder"]) -> "Embedder":
    from outlinevec.corpus.pairs import Pairs
    from outlinevec.corpus.sections import read_trial
    from outlinevec.models.bases import find_base
    from outlinevec.models.embedder import model_hash
    from outlinevec.models.hybrid.embedder import HybridEmbedder
    from outlinevec.models.hybrid.joining import join_models
    from outlinevec.models.static.words import WordEmbedder
    from outlinevec.models.transformer.embedder import Frozen, TransformerEmbedder
    from outlinevec.models.vector_cache import VectorCache

    workspace, (static, *tuned) = inputs.workspace, parts
    assert isinstance(static, WordEmbedder)
    contextual = (
        tuned[0] if tuned else TransformerEmbedder.of_base(find_base(static.base, workspace.root))
    )
    assert isinstance(contextual, TransformerEmbedder)
    if tuned:  # which stays as it is while a retraining renews `static`
        revision = model_hash(workspace.models / contextual.key)
        contextual.frozen = Frozen(revision, len(contextual.network))
    contextual.for_bulk(VectorCache(workspace.vectors))
    if inputs.weight is not None:
        return HybridEmbedder(contextual, static, inputs.weight)
    pairs, trial = Pairs.open(workspace.pairs), read_trial(workspace.prepared, "tune")
    return join_models(static, contextual, inputs.settings.static_share, pairs, trial)


HYBRID = replace(
    UNADAPTED,
    key="hybrid",
    requirements=(*UNADAPTED.requirements, "pystemmer"),
    settings=HybridSettings,
    parts=("static",),
    optional_parts=("transformer",),
    join=_join,
)
