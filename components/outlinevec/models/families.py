"""The families by key. Every command reads their records, so those import libraries lazily."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from outlinevec.training.settings import Schedule
from outlinevec.workspace import Workspace

if TYPE_CHECKING:
    from outlinevec.models.embedder import Embedder
    from outlinevec.models.recurrent.network import Network
    from outlinevec.models.recurrent.settings import Architecture
    from outlinevec.training.loop import Learner
    from outlinevec.training.parents import Parent
    from outlinevec.training.tuning import NewLearner

# Each family's record, by its module or package in outlinevec.models and its name there.
FAMILIES = {
    "ours": "recurrent:OURS",
    "ours-dep": "recurrent:OURS_DEP",
    "cse1": "recurrent:CSE1",
    "cse2": "recurrent:CSE2",
    "skip-thought": "recurrent:SKIP_THOUGHT",
    "static": "static:STATIC",
    "transformer": "transformer:TRANSFORMER",
    "hybrid": "hybrid:HYBRID",
}

BASE = "base"
MODELS = {**FAMILIES, BASE: "transformer:UNADAPTED"}
"""With the unadapted base model, which is stored and served like a family's."""


Learners = Callable[[Any, Schedule, int], "Learner"]
"""Starts a training with these settings, this schedule and this seed. Trials share one."""


@dataclass(frozen=True)
class Inputs:
    """What a family is made from. `settings` are its defaults in params.yaml."""

    workspace: Workspace
    key: str
    settings: Any
    parent: "Parent | None" = None
    weight: float | None = None  # that a joined family keeps from its champion


@dataclass(frozen=True, kw_only=True)
class Family:
    """All that the platform knows of a family. It is either trained, or joined from `parts`."""

    key: str
    load: Callable[[Path, dict[str, Any]], "Embedder"]  # from a folder and its header
    requirements: tuple[str, ...]  # the packages that loading needs, besides numpy and safetensors
    limit: str  # for its card; {max_words} stands for prepare.max_words
    exports: bool = False  # whether its folder is a sentence-transformers model
    settings: type | None = None  # a dataclass; a field named `base` names a pretrained model
    learners: Callable[[Inputs], Learners] | None = None
    network: Callable[["Architecture"], "Network[Any]"] | None = None  # of a recurrent family
    parts: tuple[str, ...] = ()
    optional_parts: tuple[str, ...] = ()  # which follow `parts` if the workspace trains them
    join: Callable[[Inputs, Sequence["Embedder"]], "Embedder"] | None = None


def family(key: str) -> Family:
    found: Family = resolve_name(f"outlinevec.models.{MODELS[key]}")
    return found


def families() -> list[Family]:
    return list(map(family, FAMILIES))


def family_module(key: str) -> str:
    return f"outlinevec.models.{MODELS[key].partition(':')[0]}"


def recurrent_keys() -> list[str]:
    return [one.key for one in families() if one.network]


def build_network(shape: "Architecture") -> "Network[Any]":
    if (network := family(shape.key).network) is None:
        raise ValueError(f"{shape.key} is not a recurrent family")
    return network(shape)


def learners(inputs: Inputs) -> "NewLearner":
    """Raises `Unavailable` if the family's base model is not at hand.

    Making a learner raises `UnfitParent` if it cannot go on from the parent.
    """
    if (prepare := family(inputs.key).learners) is None:
        raise ValueError(f"{inputs.key} is not a family that is trained")
    new = prepare(inputs)
    return lambda values, schedule, seed: new(replace(inputs.settings, **values), schedule, seed)
