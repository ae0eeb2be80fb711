"""CBOW vectors, which every family's word matrix starts from."""

from collections.abc import Iterable

import numpy as np
from gensim.models import Word2Vec
from numpy.typing import NDArray

from outlinevec.corpus.vocabulary import SPECIALS, Vocabulary

_SPREAD = 0.4


def train_cbow(
    sentences: Iterable[list[str]], vocabulary: Vocabulary, size: int, epochs: int, seed: int
) -> NDArray[np.float32]:
    """Return a row per vocabulary entry. `sentences` is read once per epoch."""
    # A second worker would make the vectors, and every later stage, differ between runs.
    model = Word2Vec(sentences, vector_size=size, epochs=epochs, min_count=1, workers=1, seed=seed)
    learned = model.wv[vocabulary.words[len(SPECIALS) :]]
    # CBOW's offset and scale depend on the corpus's size; one learning rate must suit all sizes.
    learned = learned - learned.mean(axis=0)
    learned *= _SPREAD / max(float(learned.std()), 1e-12)
    specials = np.random.default_rng(seed).normal(0, _SPREAD, (len(SPECIALS), size))
    return np.concatenate([specials, learned], dtype=np.float32)
