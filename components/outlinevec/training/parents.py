"""The model that a training goes on from."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from torch import Tensor

from outlinevec.errors import OutlinevecError

if TYPE_CHECKING:
    from outlinevec.corpus.pairs import Edges, Pairs
    from outlinevec.models.embedder import Embedder


class UnfitParent(OutlinevecError):
    """The parent has another shape or base than the model that is to be trained."""


@dataclass(frozen=True)
class Parent:
    """At least `new_share` of the pairs are drawn from the documents that `model` has not seen."""

    model: "Embedder"
    new_documents: frozenset[str] = frozenset()
    new_share: float = 0.0

    def mixed(self, edges: "Edges", pairs: "Pairs") -> "Edges":
        new = np.array([name in self.new_documents for name, _, _ in pairs.documents])
        is_new = new[edges.documents]
        share = edges.weights[is_new].sum() / max(edges.weights.sum(), 1e-12)
        if not 0 < share < self.new_share:
            return edges
        factors = np.where(is_new, self.new_share / share, (1 - self.new_share) / (1 - share))
        return replace(edges, weights=edges.weights * factors)


def require_same(name: str, parents: object, own: object) -> None:
    if parents != own:
        raise UnfitParent(f"its {name} is {parents}, and params.yaml has {own}")


def unblended(weights: Tensor, base: Tensor, blend: float) -> Tensor:
    """A saved model lies `blend` of the way from its base, and training goes on from the end."""
    return base + (weights - base) / blend if blend else base
