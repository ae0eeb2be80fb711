"""How much `hybrid`'s words count. The stronger the base on a corpus, the less they should."""

import logging

import numpy as np

from outlinevec.corpus.sections import Trial, log_rank
from outlinevec.models.embedder import Embedder, unit
from outlinevec.models.static.words import WordEmbedder

log = logging.getLogger(__name__)

SHARES = (0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5)
_WITHOUT_QUERIES = 0.3
_FEWEST_QUERIES = 30
_KEPT_GAIN = 0.8
_LEAST_AGREEMENT = 0.72  # a little above the gate's usual floor
_AT_NO_GAIN, _PER_GAIN = 0.1, 4


def odds(share: float) -> float:
    return share / (1 - share)


def _tried(
    contextual: Embedder, words: WordEmbedder, ratio: float, trial: Trial
) -> dict[float, float]:
    """Each share's gain in the gate's score, unless it strays too far from `contextual`."""
    both = Trial(trial.passages, [*trial.asked, *trial.masked().asked])
    queries, answers = [section.query for section in both.asked], np.array(both.answers())[:, None]
    asked = unit(contextual.encode_query(queries, truncate=True))
    cosines = asked @ unit(contextual.encode(both.passages, truncate=True)).T
    halves = words.half(both.passages)
    products, squares = words.half(queries) @ halves.T, np.square(halves).sum(axis=1)
    scores = {}
    for share in (0, *SHARES):
        factor = odds(share) * ratio
        joined = (cosines + factor * products) / np.sqrt(1 + factor * squares)
        own, theirs = (unit(c - c.mean(axis=1, keepdims=True)) for c in (joined, cosines))
        if (own * theirs).sum(axis=1)[: len(trial.asked)].mean() >= _LEAST_AGREEMENT:
            ranks = (joined >= np.take_along_axis(joined, answers, 1)).sum(axis=1)
            scores[share] = float(log_rank(1 / ranks).mean())
    return {share: score - scores[0] for share, score in scores.items() if share}


def choose_share(contextual: Embedder, words: WordEmbedder, ratio: float, trial: Trial) -> float:
    """The more the words can add, the larger, as long as it keeps most of the best gain.

    Held-out sentences favour a large share on any corpus. People's questions do so only where
    those sentences gain much. `ratio` is that of the two models' spreads.
    """
    if len(trial.asked) < _FEWEST_QUERIES:
        return _WITHOUT_QUERIES
    gains = _tried(contextual, words, ratio, trial)
    best = max(gains.values(), default=0)
    kept = max((s for s, gain in gains.items() if gain >= _KEPT_GAIN * best), default=SHARES[0])
    chosen = min(kept, min(SHARES, key=lambda share: abs(share - _AT_NO_GAIN - _PER_GAIN * best)))
    log.info("the words get a share of %.2f in the joined vector", chosen)
    return chosen
