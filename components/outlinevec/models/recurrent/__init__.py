"""The two papers' families, and their Skip-Thought baseline."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from outlinevec.document import window_kind
from outlinevec.models.families import Family, Inputs, Learners
from outlinevec.models.recurrent.settings import Architecture, RecurrentSettings
from outlinevec.training.settings import Schedule

if TYPE_CHECKING:
    from outlinevec.models.embedder import Embedder
    from outlinevec.models.recurrent.network import Network
    from outlinevec.training.loop import Learner


def _ours(shape: Architecture) -> "Network[Any]":
    from outlinevec.models.recurrent.ours import Ours

    return Ours(shape)


def _cse(shape: Architecture, k: int) -> "Network[Any]":
    from outlinevec.models.recurrent.cse import Cse

    return Cse(shape, k)


def _skip_thought(shape: Architecture) -> "Network[Any]":
    from outlinevec.models.recurrent.skip_thought import SkipThought

    return SkipThought(shape)


def _load(folder: Path, header: dict[str, Any]) -> "Embedder":
    from outlinevec.models.recurrent.embedder import RecurrentEmbedder

    return RecurrentEmbedder.read(folder, header)


def _learners(inputs: Inputs) -> Learners:
    from outlinevec.corpus.recurrent.examples import PreparedCorpus
    from outlinevec.models.recurrent.inheriting import inherit
    from outlinevec.models.recurrent.learner import RecurrentLearner

    corpus = PreparedCorpus.open(inputs.workspace.prepared)

    def new(settings: RecurrentSettings, schedule: Schedule, seed: int) -> "Learner":
        learner = RecurrentLearner(inputs.key, corpus, settings, schedule, seed)
        if inputs.parent is not None:
            inherit(learner.embedder(), inputs.parent.model)
            learner.network.train()
        return learner

    return new


def _recurrent(key: str, network: Callable[[Architecture], "Network[Any]"]) -> Family:
    return Family(
        key=key,
        load=_load,
        requirements=("torch",),
        limit="It reads {max_words} words at a time, and knows only the words of its corpus.",
        settings=RecurrentSettings,
        learners=_learners,
        network=network,
    )


OURS = _recurrent("ours", _ours)
OURS_DEP = _recurrent("ours-dep", lambda shape: _ours(replace(shape, kinds=(window_kind(-1),))))
CSE1 = _recurrent("cse1", partial(_cse, k=1))
CSE2 = _recurrent("cse2", partial(_cse, k=2))
SKIP_THOUGHT = _recurrent("skip-thought", _skip_thought)
