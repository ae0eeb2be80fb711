"""The keys of `models.static` in params.yaml."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from outlinevec.bounds import NonNegative
from outlinevec.corpus.pair_kinds import Kind
from outlinevec.training.settings import PairSettings

if TYPE_CHECKING:
    from outlinevec.corpus.pairs import Pairs


@dataclass(frozen=True)
class StaticSettings(PairSettings):
    """`boosts` are factors on the weights of `kinds`. A kind that has none has 1."""

    boosts: Mapping[Kind, NonNegative] = field(default_factory=dict)

    def weights(self, pairs: "Pairs") -> dict[str, float]:
        boosts = {str(kind): boost for kind, boost in self.boosts.items()}
        return {kind: w * boosts.get(kind, 1) for kind, w in super().weights(pairs).items()}
