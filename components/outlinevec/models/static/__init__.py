"""`static`: a table of token vectors, distilled from a base model and trained on the pairs."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from outlinevec.models.families import Family, Inputs, Learners
from outlinevec.models.static.settings import StaticSettings
from outlinevec.training.settings import Schedule

if TYPE_CHECKING:
    from outlinevec.models.embedder import Embedder
    from outlinevec.training.loop import Learner


def _load(folder: Path, header: dict[str, Any]) -> "Embedder":
    from outlinevec.models.static.embedder import StaticEmbedder

    return StaticEmbedder.read(folder, header)


def _learners(inputs: Inputs) -> Learners:
    from outlinevec.corpus.pairs import Pairs
    from outlinevec.models.bases import find_base
    from outlinevec.models.static.distillation import distil
    from outlinevec.models.static.learner import StaticData, StaticLearner
    from outlinevec.training.parents import require_same

    workspace, parent = inputs.workspace, inputs.parent
    base, pairs = find_base(inputs.settings.base, workspace.root), Pairs.open(workspace.pairs)
    kinds = pairs.weights(inputs.settings.kinds)

    @cache
    def data() -> StaticData:
        edges = pairs.select("train", kinds), pairs.select("dev", kinds)
        distilled = distil(base, workspace.distilled)
        return StaticData(pairs, edges, distilled, parent)

    def new(settings: StaticSettings, schedule: Schedule, seed: int) -> "Learner":
        if parent is not None:
            require_same("base", getattr(parent.model, "base", None), base.name)
        return StaticLearner(data(), settings, schedule, seed)

    return new


STATIC = Family(
    key="static",
    load=_load,
    requirements=("scipy", "tokenizers"),
    limit="It ignores word order, so it cannot tell who did what to whom.",
    exports=True,
    settings=StaticSettings,
    learners=_learners,
)
