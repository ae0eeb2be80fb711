"""The model that a training goes on from. Its rows are matched with the new ones by token."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from outlinevec.corpus.pairs import Edges, Pairs
from outlinevec.errors import OutlinevecError
from outlinevec.models.embedder import Embedder
from outlinevec.models.recurrent import RecurrentEmbedder

_MUST_MATCH = ("word_size", "hidden_size", "cell", "oov_positions")


class UnfitParent(OutlinevecError):
    """The parent has another shape or base than the model that is to be trained."""


@dataclass(frozen=True)
class Parent:
    """At least `new_share` of the pairs are drawn from the documents that `model` has not seen."""

    model: Embedder
    new_documents: frozenset[str] = frozenset()
    new_share: float = 0.0

    def mixed(self, edges: Edges, pairs: Pairs) -> Edges:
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


@torch.no_grad()
def inherit(child: RecurrentEmbedder, parent: Embedder) -> None:
    """Copy the weights into `child`. Words and kinds that are new keep their starting values."""
    require_same("family", parent.key, child.key)
    assert isinstance(parent, RecurrentEmbedder)
    for name in _MUST_MATCH:
        require_same(name, getattr(parent.network.shape, name), getattr(child.network.shape, name))
    words = _shared(child.vocabulary.hashed().words, parent.vocabulary.hashed().words)
    classes = _shared(_classes(child), _classes(parent))
    kinds = _shared(child.network.shape.kinds, parent.network.shape.kinds)
    rows = {"words.table.weight": words, "softmax.weight.weight": classes}
    rows |= {"softmax.bias.weight": classes, "u": kinds, "a": kinds, "W": kinds}

    # Each CBOW run has axes of its own, so the new words' vectors are turned into the parent's.
    table, known = child.network.words.table.weight, parent.network.words.table.weight.cpu()
    turn = np.linalg.lstsq(table.cpu()[words[0]].numpy(), known[words[1]].numpy(), rcond=1e-3)[0]
    table.copy_(table.cpu() @ torch.from_numpy(turn))
    weights = parent.network.state_dict()
    for name, value in child.network.state_dict().items():
        own, theirs = rows.get(name, (slice(None), slice(None)))
        value[own] = weights[name][theirs].to(value.device)


def _classes(model: RecurrentEmbedder) -> list[object]:
    shape = model.network.shape
    variables = [(kind, slot) for kind in shape.kinds for slot in range(2 * shape.oov_positions)]
    return [*model.vocabulary.hashed().words, *variables[: model.network.oov_variables]]


def _shared(own: Sequence[object], theirs: Sequence[object]) -> tuple[Tensor, Tensor]:
    """The places, in each list, of what both have."""
    places = {item: place for place, item in enumerate(theirs)}
    found = [(place, places[item]) for place, item in enumerate(own) if item in places]
    first, second = torch.tensor(found, dtype=torch.long).reshape(-1, 2).T
    return first, second
