"""Gives each family its data. A family's libraries are imported only when it is asked for."""

from functools import cache
from typing import TYPE_CHECKING

from outlinevec.corpus.examples import PreparedCorpus
from outlinevec.corpus.pairs import Pairs
from outlinevec.models.bases import find_base
from outlinevec.training.loop import Learner
from outlinevec.training.parents import Parent, inherit, require_same
from outlinevec.training.settings import (
    RecurrentSettings,
    Schedule,
    StaticSettings,
    TransformerSettings,
)
from outlinevec.workspace import Workspace
from outlinevec_flows.params import Params

if TYPE_CHECKING:
    from outlinevec.training.tuning import Hyperparameters, NewLearner


def learners(
    workspace: Workspace, params: Params, key: str, parent: Parent | None = None
) -> "NewLearner":
    """Raises `Unavailable` if the family's base model is not at hand.

    Making a learner raises `UnfitParent` if it cannot go on from `parent`.
    """
    return {"static": _static, "transformer": _transformer}.get(key, _recurrent)(
        workspace, params, key, parent
    )


def _without_base(values: "Hyperparameters") -> "Hyperparameters":
    return {name: value for name, value in values.items() if name != "base"}


def _recurrent(
    workspace: Workspace, params: Params, key: str, parent: Parent | None
) -> "NewLearner":
    from outlinevec.training.recurrent import RecurrentLearner

    corpus = PreparedCorpus.open(workspace.prepared)

    def new(values: "Hyperparameters", schedule: Schedule, seed: int) -> Learner:
        learner = RecurrentLearner(key, corpus, RecurrentSettings(**values), schedule, seed)
        if parent is not None:
            inherit(learner.embedder(), parent.model)
            learner.network.train()
        return learner

    return new


def _static(workspace: Workspace, params: Params, key: str, parent: Parent | None) -> "NewLearner":
    from outlinevec.training.distillation import distil
    from outlinevec.training.static import StaticData, StaticLearner

    base = find_base(params.base_of(key) or "", workspace.root)
    pairs = Pairs.open(workspace.pairs)
    kinds = params.models[key].model_dump()["kinds"]

    @cache
    def data(term_documents: int) -> StaticData:
        edges = pairs.select("train", kinds), pairs.select("dev", kinds)
        distilled = distil(base, workspace.state / "distilled")
        return StaticData(pairs, edges, distilled, term_documents, parent)

    def new(values: "Hyperparameters", schedule: Schedule, seed: int) -> Learner:
        settings = StaticSettings(**_without_base(values))
        if parent is not None:
            require_same("base", getattr(parent.model, "base", None), base.name)
        return StaticLearner(base.name, data(settings.term_documents), settings, schedule, seed)

    return new


def _transformer(
    workspace: Workspace, params: Params, key: str, parent: Parent | None
) -> "NewLearner":
    base = find_base(params.base_of(key) or "", workspace.root)
    from outlinevec.training.transformer import TransformerLearner

    pairs = Pairs.open(workspace.pairs)
    return lambda values, schedule, seed: TransformerLearner(
        base, pairs, TransformerSettings(**_without_base(values)), schedule, seed, parent
    )
