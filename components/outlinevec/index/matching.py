"""How well a text has a query's words. Each measure is a share, in which rare words count more."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

from outlinevec.index.tables import Row
from outlinevec.index.words import WordIndex


@dataclass(frozen=True)
class Match:
    words: float  # of the query's, anywhere in the passage or above it
    pairs: float  # of the query's neighbouring words, side by side there too
    sentences: list[float]  # of the query's words, in each sentence


class Matcher:
    def __init__(self, query: str, words: WordIndex) -> None:
        self._stems, asked = words.stems_of, words.stems(query)
        rarities = {stem: words.rarity(stem)[0] for stem in asked}
        total = sum(rarities.values())
        self._words = {stem: rarity / total for stem, rarity in rarities.items()}
        self._pairs = {
            pair: sum(map(self._words.__getitem__, pair)) / 2 for pair in pairwise(asked)
        }

    def match(self, row: int, passage: Row) -> Match:
        above, *own = self._stems(row)
        stems = [*above, *chain(*own[passage.body.start :])]
        pairs = sum(self._pairs[pair] for pair in sorted(self._pairs.keys() & pairwise(stems)))
        lacks = self._words.keys().isdisjoint  # as most sentences do
        return Match(self._share(stems), pairs, [0 if lacks(s) else self._share(s) for s in own])

    def _share(self, stems: Sequence[str]) -> float:
        return sum(self._words[stem] for stem in sorted(self._words.keys() & stems))
