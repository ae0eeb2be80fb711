"""Gives the table of words its share of `hybrid`."""

from collections.abc import Sequence

import numpy as np

from outlinevec.corpus.pairs import Pairs
from outlinevec.corpus.sections import Section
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
    sections: Sequence[Section] = (),
) -> HybridEmbedder:
    """`static_share` is the words' part of the spread of the joined cosines.

    Without one, it is chosen on the development `sections`.
    """
    ratio = spread(contextual, pairs) / spread(words, pairs)
    if static_share is None:
        static_share = choose_share((contextual, words), ratio, sections, pairs.curated_share())
    return HybridEmbedder(contextual, words, float(np.sqrt(odds(static_share) * ratio)))
