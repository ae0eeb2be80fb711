"""How meaning and words become one score.

Everything is counted in spreads: standard deviations of the query's cosines over the corpus. So
words weigh the same with every model.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from outlinevec.index.matching import Match
from outlinevec.index.tables import Row
from outlinevec.models.embedder import Embedder, Vectors, unit
from outlinevec.models.hybrid.embedder import HybridEmbedder
from outlinevec.spelling import plain

LEAST_SPREAD = 0.01  # for a query of words that the model lacks

WEIGHTS = {
    "cosine": 1.0,
    "table": -0.3,  # a hybrid's table's part of the cosine, since the evidence below repeats some
    "bm25": 0.5,
    "words": 3.0,
    "pairs": 3.0,
    "sentence": 1.5,  # the words that one sentence has
    "fragment": -1.5,
    # These three are 0 without judgments; see `learning`.
    "answered": 0.0,
    "alike": 0.5,
    "typical": 0.5,
}
"""Of each kind of evidence for a passage, until judgments say otherwise."""

_FRAGMENT_WORDS, _SENTENCE_WORDS = 5, 4  # the fewest that are no fragment
_LONGEST_FRAGMENT = 100  # characters
_OWN_MEANING, _OWN_WORDS, _ALL_WORDS, _OWN_FRAGMENT, _SIBLING = 3.0, 2.0, 4.0, -3.0, -0.7
_SLOW = (
    "base",
    "transformer",
    "hybrid",
)  # the last is an earlier release's, whose halves are one network


@dataclass(frozen=True)
class Parts:
    """A model's vector has the `contextual` columns, and then those of its `table`, if any."""

    contextual: int
    table: Embedder | None  # quick enough to read sentences while a search waits

    @classmethod
    def of(cls, model: Embedder) -> "Parts":
        if isinstance(model, HybridEmbedder):
            return cls(model.contextual.dimension, model.words)
        return cls(model.dimension, None if model.key in _SLOW else model)


def is_fragment(text: str, query: str) -> bool:
    """Too short to answer, such as a cell of one word, unless it is what was asked for."""
    if len(text) > _LONGEST_FRAGMENT:
        return False
    least = _SENTENCE_WORDS if text.endswith((".", "!", "?")) else _FRAGMENT_WORDS
    return len(plain(text).split()) < least and plain(text) != plain(query.strip())


def sentence_bonuses(
    query: str, passages: Sequence[Row], matches: Sequence[Match], table: Embedder | None
) -> list[Vectors]:
    """What each sentence's own words add to its passage's score.

    Those that have every word of the query share one large bonus. So one that the user remembers
    comes first, and a common phrase leaves the order to meaning.
    """
    texts = [text for passage in passages for text in passage.sentences]
    shares = np.array([share for match in matches for share in match.sentences], np.float32)
    whole = np.isclose(shares, 1)
    bonus = _OWN_WORDS * shares + _ALL_WORDS * whole / max(1, whole.sum())
    bonus += _OWN_FRAGMENT * np.array([is_fragment(text, query) for text in texts])
    if table:
        bonus += _OWN_MEANING * unit(table.encode(texts)) @ unit(table.encode_query([query]))[0]
    parts = np.split(bonus, np.cumsum([len(passage.sentences) for passage in passages])[:-1])
    # One good passage must not fill the list with its other sentences.
    ranks = (np.argsort(np.argsort(-own, kind="stable")) for own in parts)
    return [own + _SIBLING * np.log2(1 + rank) for own, rank in zip(parts, ranks, strict=True)]
