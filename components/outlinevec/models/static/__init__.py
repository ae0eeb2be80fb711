"""`static`: a table of stemmed words, whose rows start from a hash and are trained on the pairs."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from outlinevec.models.families import Family, Inputs, Learners
from outlinevec.models.static.settings import StaticSettings

if TYPE_CHECKING:
    from outlinevec.models.embedder import Embedder


def _load(folder: Path, header: dict[str, Any]) -> "Embedder":
    if (folder / "tokenizer.json").exists():
        from outlinevec.models.static.embedder import StaticEmbedder

        return StaticEmbedder.read(folder, header)
    from outlinevec.models.static.words import WordEmbedder

    return WordEmbedder.read(folder, header)


def _learners(inputs: Inputs) -> Learners:
    from outlinevec.corpus.pairs import Pairs
    from outlinevec.models.bases import find_base
    from outlinevec.models.static.learner import StaticData, StaticLearner

    find_base(inputs.settings.base, inputs.workspace.root)  # or nothing could judge the table
    data = StaticData(Pairs.open(inputs.workspace.pairs), inputs.settings.kinds, inputs.parent)
    return partial(StaticLearner, data)


STATIC = Family(
    key="static",
    load=_load,
    requirements=("pystemmer",),
    limit="It ignores word order, so it cannot tell who did what to whom.",
    exports=True,
    settings=StaticSettings,
    learners=_learners,
)
