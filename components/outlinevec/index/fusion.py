"""How meaning and words become one score.

What the words add is counted in spreads: standard deviations of the query's cosines over the
corpus. So it weighs the same with every model.
"""

from collections.abc import Sequence

import numpy as np

from outlinevec.index.words import telling_terms, terms_of
from outlinevec.models.embedder import Vectors

LEAST_SPREAD = 0.01  # for a query of words that the model lacks
_ALL_WORDS, _EACH_WORD = 4.0, 0.5
_BM25 = 3.0


def sentence_bonus(query: str, texts: Sequence[str]) -> Vectors:
    """The sentences that have every word of the query share one large bonus.

    So one that the user remembers comes first, and a common phrase leaves the order to meaning.
    BM25 itself would put short sentences with one rare word before those that mean the same.
    """
    asked = set(telling_terms(query))
    held = np.array([len(asked.intersection(terms_of(text))) for text in texts], np.float32)
    share = held / max(1, len(asked))
    whole = share == 1
    bonus: Vectors = _EACH_WORD * share + _ALL_WORDS * whole / max(1, whole.sum())
    return bonus


def passage_bonus(matches: Vectors) -> Vectors:
    """`matches` is BM25 as a share of a full match."""
    return _BM25 * matches
