"""OOV variables: output classes that stand for the unknown words of a target's governors."""

import numpy as np

from outlinevec.corpus.recurrent.examples import Ints
from outlinevec.models.recurrent.targets import Labels


def soft_labels(
    oov_map: Ints, kinds: Ints, first_variable: int, words: Ints, examples: Ints
) -> Labels:
    """Label each of `words` with the variables that stand for it in its example.

    `oov_map` is (examples, governors, 2η) and `kinds` is (examples, governors), both with -1 for
    none. A variable that stands for n distinct words weighs 1/n². A word that no variable covers
    gets no label here.
    """
    slots = oov_map.shape[2]
    same_kind = (kinds[:, :, None] == kinds[:, None, :])[..., None]  # (examples, i, j, 1)
    same_word = oov_map[:, :, None] == oov_map[:, None, :]  # (examples, i, j, 2η)
    earlier = np.tri(kinds.shape[1], k=-1, dtype=bool)[..., None]  # j < i
    repeated = (same_kind & same_word & earlier).any(axis=2)
    distinct = (oov_map >= 0) & (kinds >= 0)[..., None] & ~repeated
    stands_for = (same_kind & distinct[:, None]).sum(axis=2)  # (examples, governors, 2η)

    covers = distinct[examples] & (oov_map[examples] == words[:, None, None])
    token, governor, slot = np.nonzero(covers)
    weights = 1.0 / stands_for[examples[token], governor, slot] ** 2
    weights /= np.bincount(token, weights)[token]
    variables = first_variable + kinds[examples[token], governor] * slots + slot
    return Labels(token, variables, weights.astype(np.float32))
