"""Gives each family its data. A family's libraries are imported only when it is asked for."""

from functools import cache
from typing import TYPE_CHECKING

from outlinevec.corpus.examples import PreparedCorpus
from outlinevec.corpus.pairs import Pairs
from outlinevec.models.bases import find_base
from outlinevec.training.loop import Learner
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


def learners(workspace: Workspace, params: Params, key: str) -> "NewLearner":
    """Raises `Unavailable` if the family's base model is not at hand."""
    return {"static": _static, "transformer": _transformer}.get(key, _recurrent)(
        workspace, params, key
    )


def _without_base(values: "Hyperparameters") -> "Hyperparameters":
    return {name: value for name, value in values.items() if name != "base"}


def _recurrent(workspace: Workspace, params: Params, key: str) -> "NewLearner":
    from outlinevec.training.recurrent import RecurrentLearner

    corpus = PreparedCorpus.open(workspace.prepared)
    return lambda values, schedule, seed: RecurrentLearner(
        key, corpus, RecurrentSettings(**values), schedule, seed
    )


def _static(workspace: Workspace, params: Params, key: str) -> "NewLearner":
    from outlinevec.training.distillation import distil
    from outlinevec.training.static import StaticData, StaticLearner

    base = find_base(params.base_of(key) or "", workspace.root)
    pairs = Pairs.open(workspace.pairs)
    kinds = params.models[key].model_dump()["kinds"]

    @cache
    def data(term_documents: int) -> StaticData:
        edges = pairs.select("train", kinds), pairs.select("dev", kinds)
        return StaticData(pairs, edges, distil(base, workspace.state / "distilled"), term_documents)

    def new(values: "Hyperparameters", schedule: Schedule, seed: int) -> Learner:
        settings = StaticSettings(**_without_base(values))
        return StaticLearner(base.name, data(settings.term_documents), settings, schedule, seed)

    return new


def _transformer(workspace: Workspace, params: Params, key: str) -> "NewLearner":
    base = find_base(params.base_of(key) or "", workspace.root)
    from outlinevec.training.transformer import TransformerLearner

    pairs = Pairs.open(workspace.pairs)
    return lambda values, schedule, seed: TransformerLearner(
        base, pairs, TransformerSettings(**_without_base(values)), schedule, seed
    )
