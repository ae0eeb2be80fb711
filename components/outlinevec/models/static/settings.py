"""The keys of `models.static` in params.yaml."""

from dataclasses import dataclass

from outlinevec.training.settings import PairSettings


@dataclass(frozen=True)
class StaticSettings(PairSettings):
    """`static` has only those of every family that trains on pairs."""
