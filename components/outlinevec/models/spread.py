"""How far apart a model's cosines lie. That differs widely from base to base."""

import numpy as np

from outlinevec.corpus.pairs import Pairs
from outlinevec.models.embedder import Embedder, unit

_SENTENCES, _PASSAGES = 128, 64


def sample_texts(pairs: Pairs) -> tuple[list[str], list[str]]:
    """Some of the corpus's training sentences, and some passages."""
    edges, rng = pairs.select("train", {"passage": 1}), np.random.default_rng(0)
    sentences = rng.permutation(np.unique(edges.sentences))[:_SENTENCES]
    passages = rng.permutation(np.unique(edges.governors))[:_PASSAGES]
    return [pairs.texts[n] for n in sentences], [pairs.written(n, 0) for n in passages]


def spread(model: Embedder, pairs: Pairs) -> float:
    """The standard deviation of a typical sentence's cosines with the passages."""
    sentences, passages = sample_texts(pairs)
    asked = unit(model.encode_query(sentences, truncate=True))
    cosines = asked @ unit(model.encode(passages, truncate=True)).T
    return max(float(np.median(cosines.std(axis=1))), 1e-4)
