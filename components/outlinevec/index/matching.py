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
        self._stems, asked = words.remembered_stems, words.stems(query)
        rarities = {stem: words.rarity(stem)[0] for stem in asked}
        total = sum(rarities.values())
        self._words = {stem: rarity / total for stem, rarity in rarities.items()}
        self._pairs = {
            pair: sum(map(self._words.__getitem__, pair)) / 2 for pair in pairwise(asked)
        }

    def match(self, passage: Row) -> Match:
        own, start = list(map(self._stems, passage.sentences)), passage.body.start
        above = passage.text.removesuffix(" ".join(passage.sentences[start:]))
        stems = [*self._stems(above), *chain(*own[start:])]
        pairs = sum(self._pairs[pair] for pair in sorted(self._pairs.keys() & pairwise(stems)))
        return Match(self._share(stems), pairs, list(map(self._share, own)))

    def _share(self, stems: Sequence[str]) -> float:
        return sum(self._words[stem] for stem in sorted(self._words.keys() & stems))
