"""Gives the table of words its share of `hybrid`."""

import numpy as np

from outlinevec.corpus.pairs import Pairs
from outlinevec.corpus.sections import Trial
from outlinevec.models.embedder import Embedder
from outlinevec.models.hybrid.embedder import HybridEmbedder
from outlinevec.models.hybrid.shares import choose_share, odds
from outlinevec.models.spread import spread
from outlinevec.models.static.words import WordEmbedder


def join_models(
    words: WordEmbedder,
    contextual: Embedder,
    static_share: float | None,
    pairs: Pairs,
    trial: Trial | None = None,
) -> HybridEmbedder:
    """`static_share` is the words' part of the spread of the joined cosines.

    Without one, it is chosen on the `trial`'s queries.
    """
    ratio = spread(contextual, pairs) / spread(words, pairs)
    if static_share is None:
        static_share = choose_share(contextual, words, ratio, trial or Trial([], []))
    return HybridEmbedder(contextual, words, float(np.sqrt(odds(static_share) * ratio)))
