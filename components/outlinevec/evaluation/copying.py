"""How likely a network is to write an unknown word, which it can do only through OOV variables."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from outlinevec.corpus.recurrent.examples import Ints, PreparedCorpus
from outlinevec.corpus.splits import Split
from outlinevec.models.recurrent.held_out import held_out_loss
from outlinevec.models.recurrent.network import Network
from outlinevec.models.recurrent.targets import Target


def copy_chances(
    network: Network[Any], corpus: PreparedCorpus, split: Split, rows: Ints
) -> NDArray[np.float32]:
    """For each token, the summed probability of the variables that stand for it; often none do.

    The loss cannot tell this: it shares a label among the variables, and accepts `<unk>`.
    """
    chances: list[Tensor] = []

    def note(_: object, given: tuple[Tensor, Target], __: object) -> None:
        states, (tokens, classes, _weights) = given[0], given[1].labels
        variable = classes >= network.shape.vocabulary_size
        tokens, classes, layer = tokens[variable], classes[variable], network.softmax
        p = torch.addmm(layer.bias.weight[:, 0], states[tokens], layer.weight.weight.T).softmax(1)
        own = p.gather(1, classes[:, None])[:, 0]
        chances.append(states.new_zeros(len(states)).index_add_(0, tokens, own))

    with network.softmax.register_forward_hook(note):
        held_out_loss(network, corpus, split, rows)
    return torch.cat(chances).cpu().numpy()
