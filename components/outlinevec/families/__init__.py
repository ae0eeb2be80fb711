"""A module per family, each with its `Family` record. models/families.py lists them.

Every command reads these records, so a module here imports its libraries inside its functions.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from outlinevec.models.families import family
from outlinevec.training.settings import Schedule
from outlinevec.workspace import Workspace

if TYPE_CHECKING:
    from outlinevec.training.loop import Learner
    from outlinevec.training.parents import Parent
    from outlinevec.training.tuning import NewLearner

Learners = Callable[[Any, Schedule, int], "Learner"]
"""Starts a training with these settings, this schedule and this seed. Trials share one."""


@dataclass(frozen=True)
class Inputs:
    """What a family is made from. `settings` are its defaults in params.yaml."""

    workspace: Workspace
    key: str
    settings: Any
    parent: "Parent | None" = None


def learners(inputs: Inputs) -> "NewLearner":
    """Raises `Unavailable` if the family's base model is not at hand.

    Making a learner raises `UnfitParent` if it cannot go on from the parent.
    """
    if (prepare := family(inputs.key).learners) is None:
        raise ValueError(f"{inputs.key} is not a family that is trained")
    new = prepare(inputs)
    return lambda values, schedule, seed: new(replace(inputs.settings, **values), schedule, seed)
