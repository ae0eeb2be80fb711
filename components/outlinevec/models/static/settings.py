"""The keys of `models.static` in params.yaml."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from outlinevec.bounds import NonNegative
from outlinevec.corpus.pair_kinds import Kind
from outlinevec.training.settings import PairSettings


@dataclass(frozen=True)
class StaticSettings(PairSettings):
    """`boosts` are factors on the losses of the kinds of pair, and are 1 unless given.

    They leave the batches as they are, so that two trials differ by their settings, not by chance.
    """

    boosts: Mapping[Kind, NonNegative] = field(default_factory=dict)
