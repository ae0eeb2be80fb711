"""How much `hybrid`'s words count. The stronger the base on a corpus, the less they should."""

import logging

import numpy as np

from outlinevec.corpus.sections import Trial, log_rank
from outlinevec.models.embedder import Embedder, Vectors, unit

log = logging.getLogger(__name__)

SHARES = (0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5)
_WITHOUT_QUERIES = 0.3
_FEWEST_QUERIES = 30
_KEPT_GAIN = 0.8


def odds(share: float) -> float:
    return share / (1 - share)


def gains(halves: tuple[Embedder, Embedder], ratio: float, trial: Trial) -> Vectors:
    """(shares, queries): in the gate's score over the contextual half alone, whole and masked.

    `halves` are the contextual model and the words, and `ratio` is that of their spreads.
    """
    both = Trial(trial.passages, [*trial.asked, *trial.masked().asked])
    queries, answers = [section.query for section in both.asked], np.array(both.answers())[:, None]
    contextual, words = (
        unit(half.encode_query(queries, truncate=True))
        @ unit(half.encode(both.passages, truncate=True)).T
        for half in halves
    )
    joined = (contextual + odds(share) * ratio * words for share in (0, *SHARES))
    ranks = np.array([(c >= np.take_along_axis(c, answers, 1)).sum(axis=1) for c in joined])
    scores = log_rank(1 / ranks)
    return np.asarray(scores[1:] - scores[0], np.float32)


def choose_share(halves: tuple[Embedder, Embedder], ratio: float, trial: Trial) -> float:
    """The largest share that keeps most of the best gain.

    People's questions reward a larger share than a document's own sentences do.
    """
    if len(trial.asked) < _FEWEST_QUERIES:
        return _WITHOUT_QUERIES
    means = gains(halves, ratio, trial).mean(axis=1)
    kept = (share for share, g in zip(SHARES, means, strict=True) if g >= _KEPT_GAIN * means.max())
    chosen = max(kept, default=SHARES[0])
    log.info("the words get a share of %.2f in the joined vector", chosen)
    return chosen
