"""`transformer`, a fine-tuned sentence-transformers model, and `base`, one left as it came."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from outlinevec.models.families import BASE, Family, Inputs, Learners
from outlinevec.models.transformer.settings import TransformerSettings

if TYPE_CHECKING:
    from outlinevec.models.embedder import Embedder


def _load(folder: Path, header: dict[str, Any]) -> "Embedder":
    from outlinevec.models.transformer.embedder import TransformerEmbedder

    return TransformerEmbedder.read(folder, header)


def _learners(inputs: Inputs) -> Learners:
    from outlinevec.corpus.pairs import Pairs
    from outlinevec.models.bases import find_base

    base = find_base(inputs.settings.base, inputs.workspace.root)
    from outlinevec.models.transformer.learner import (
        TransformerLearner,  # slow, so after that check
    )

    pairs = Pairs.open(inputs.workspace.pairs)
    return lambda settings, schedule, seed: TransformerLearner(
        base, pairs, settings, schedule, seed, inputs.parent
    )


UNADAPTED = Family(
    key=BASE,
    load=_load,
    requirements=("onnxruntime", "sentence-transformers", "torch", "transformers"),
    limit="A text over its transformer's token limit gets the mean vector of its parts.",
    exports=True,
)
TRANSFORMER = replace(
    UNADAPTED, key="transformer", settings=TransformerSettings, learners=_learners
)
