"""TF-IDF of stems and pairs of stems, in NumPy alone, as the skinny distribution has no SciPy."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from outlinevec.models.embedder import Vectors, unit
from outlinevec.stems import Language

Places = NDArray[np.intp]
Bags = Sequence[Places]
"""For each text, the places of its terms in a vocabulary."""

_stems = Language("english", ()).stems
_SENTENCE_END = re.compile(r"(?<=[a-z)][.?!])\s+(?=[A-Z])")
_LONG, _WINDOW, _MOST_WINDOWS = 15, 10, 12
_TEXTS_AT_ONCE = 64


def sentences_of(prose: str) -> list[str]:
    """A rough cut, which is enough for a catalog's edited text."""
    return _SENTENCE_END.split(prose) if prose else []


def terms_of(text: str) -> set[str]:
    return _terms(_stems(text))


def windows_of(text: str) -> list[set[str]]:
    """The terms of the whole text and then, if it is long, of overlapping runs of its words."""
    stems = _stems(text)
    starts = range(0, len(stems) - _WINDOW // 2, _WINDOW // 2) if len(stems) >= _LONG else range(0)
    return [_terms(stems), *(_terms(stems[at : at + _WINDOW]) for at in starts[:_MOST_WINDOWS])]


def _terms(stems: list[str]) -> set[str]:
    return {*stems, *map(" ".join, pairwise(stems))}


@dataclass(frozen=True)
class Vocabulary:
    terms: list[str]
    idf: Vectors

    @classmethod
    def of(cls, texts: Sequence[set[str]], most: int, *, pairs: bool = True) -> "Vocabulary":
        """The `most` frequent terms. A pair must occur twice."""
        counts = Counter(chain.from_iterable(texts))
        usable = (term for term, n in counts.items() if " " not in term or (pairs and n > 1))
        terms = sorted(usable, key=lambda term: (-counts[term], term))[:most]
        frequencies = np.array([counts[term] for term in terms], np.float32)
        return cls(terms, 1 + np.log(len(texts) / frequencies))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {term: place for place, term in enumerate(self.terms)}

    def bags(self, texts: Sequence[set[str]]) -> Bags:
        known = self._places
        return [np.array([known[term] for term in own if term in known], np.intp) for own in texts]

    def matrix(self, bags: Bags) -> tuple[Vectors, Places]:
        """Unit rows over only the terms that these texts have, and those terms' places."""
        places, columns = np.unique(np.concatenate(bags), return_inverse=True)
        rows = np.zeros((len(bags), len(places)), np.float32)
        rows[np.repeat(range(len(bags)), list(map(len, bags))), columns] = self.idf[places][columns]
        return unit(rows), places

    def times(self, bags: Bags, weights: Vectors) -> Vectors:
        """The texts' TF-IDF times `weights`, which has a row for each term."""
        parts = (self.matrix(bags[part]) for part in parts_of(len(bags)))
        return np.concatenate([rows @ weights[at].astype(np.float32) for rows, at in parts])


def parts_of(count: int) -> Iterator[slice]:
    return (slice(start, start + _TEXTS_AT_ONCE) for start in range(0, count, _TEXTS_AT_ONCE))
