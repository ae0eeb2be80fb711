"""Starts a network from its parent's weights. Rows are matched by their word or their kind."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from outlinevec.models.embedder import Embedder
from outlinevec.models.recurrent.embedder import RecurrentEmbedder
from outlinevec.training.parents import require_same

_MUST_MATCH = ("word_size", "hidden_size", "cell", "oov_positions")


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
