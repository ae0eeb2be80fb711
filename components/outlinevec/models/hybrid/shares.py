"""How much `hybrid`'s static half counts. The stronger the base on a corpus, the less it should."""

import logging
from collections.abc import Sequence

import numpy as np

from outlinevec.corpus.sections import Section, is_tuning, masked
from outlinevec.models.embedder import Embedder, unit

log = logging.getLogger(__name__)

_SHARES = (0.3, 0.4, 0.5)
_MORE_PER_CURATED = 0.25  # a table that has learned from links knows more than words
_FEWEST_QUERIES = 30


def odds(share: float) -> float:
    return share / (1 - share)


def choose_share(
    halves: tuple[Embedder, Embedder], ratio: float, sections: Sequence[Section], curated: float
) -> float:
    """The least share whose masked development queries do within a standard error of the best.

    `halves` are the contextual and the static model, and `ratio` is that of their spreads.
    """
    shares = [share + _MORE_PER_CURATED * curated for share in _SHARES]
    passages = list(dict.fromkeys(section.text for section in sections))
    asked = masked([s for s in sections if s.split == "dev" and is_tuning(s.query)], passages)
    if len(asked) < _FEWEST_QUERIES:
        return shares[0]
    places = {text: place for place, text in enumerate(passages)}
    queries, answers = [s.query for s in asked], np.array([[places[s.text]] for s in asked])
    contextual, static = (
        unit(h.encode_query(queries, truncate=True)) @ unit(h.encode(passages, truncate=True)).T
        for h in halves
    )
    joined = (contextual + odds(share) * ratio * static for share in shares)
    scores = np.array([1 / (c >= np.take_along_axis(c, answers, 1)).sum(axis=1) for c in joined])
    behind = scores[scores.mean(axis=1).argmax()] - scores
    near = behind.mean(axis=1) <= behind.std(axis=1) / np.sqrt(len(asked))
    chosen: float = shares[near.argmax()]
    log.info(
        "static gets a share of %.2f in the joined vector, and the transformer the rest", chosen
    )
    return chosen
