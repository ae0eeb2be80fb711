"""How much `hybrid`'s words count. The stronger the base on a corpus, the less they should."""

import logging

import numpy as np

from outlinevec.corpus.sections import Trial, log_rank
from outlinevec.models.embedder import Embedder, Vectors, unit
from outlinevec.models.static.words import WordEmbedder

log = logging.getLogger(__name__)

SHARES = (0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5)
_WITHOUT_QUERIES = 0.3
_FEWEST_QUERIES = 30
_KEPT_GAIN = 0.8
_AT_NO_GAIN, _PER_GAIN = 0.1, 4


def odds(share: float) -> float:
    return share / (1 - share)


def gains(contextual: Embedder, words: WordEmbedder, ratio: float, trial: Trial) -> Vectors:
    """(shares, queries): in the gate's score over `contextual` alone, whole and masked.

    `ratio` is that of the two models' spreads.
    """
    both = Trial(trial.passages, [*trial.asked, *trial.masked().asked])
    queries, answers = [section.query for section in both.asked], np.array(both.answers())[:, None]
    asked = unit(contextual.encode_query(queries, truncate=True))
    cosines = asked @ unit(contextual.encode(both.passages, truncate=True)).T
    halves = words.half(both.passages)
    products, squares = words.half(queries) @ halves.T, np.square(halves).sum(axis=1)
    factors = (odds(share) * ratio for share in (0, *SHARES))
    joined = ((cosines + factor * products) / np.sqrt(1 + factor * squares) for factor in factors)
    ranks = np.array([(c >= np.take_along_axis(c, answers, 1)).sum(axis=1) for c in joined])
    scores = log_rank(1 / ranks)
    return np.asarray(scores[1:] - scores[0], np.float32)


def choose_share(contextual: Embedder, words: WordEmbedder, ratio: float, trial: Trial) -> float:
    """The more the words can add, the larger, as long as it keeps most of the best gain.

    Held-out sentences favour a large share on any corpus. People's questions do so only where
    those sentences gain much.
    """
    if len(trial.asked) < _FEWEST_QUERIES:
        return _WITHOUT_QUERIES
    means = gains(contextual, words, ratio, trial).mean(axis=1)
    kept = (share for share, g in zip(SHARES, means, strict=True) if g >= _KEPT_GAIN * means.max())
    earned = _AT_NO_GAIN + _PER_GAIN * means.max()
    chosen = min(max(kept, default=SHARES[0]), min(SHARES, key=lambda share: abs(share - earned)))
    log.info("the words get a share of %.2f in the joined vector", chosen)
    return chosen
