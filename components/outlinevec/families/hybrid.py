"""`hybrid`: `static` and `transformer` in one vector."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from outlinevec.families import Inputs
from outlinevec.families.transformer import UNADAPTED
from outlinevec.training.settings import HybridSettings

if TYPE_CHECKING:
    from outlinevec.models.embedder import Embedder


def _join(inputs: Inputs, parts: Sequence["Embedder"]) -> "Embedder":
    from outlinevec.corpus.pairs import Pairs
    from outlinevec.training.hybrid import join_models

    static, transformer = parts
    pairs = Pairs.open(inputs.workspace.pairs)
    return join_models(static, transformer, inputs.settings.static_share, pairs)


HYBRID = replace(
    UNADAPTED, key="hybrid", settings=HybridSettings, parts=("static", "transformer"), join=_join
)
