"""What a catalog teaches of single sentences. It holds nothing of the user's corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from outlinevec.models.embedder import Vectors, unit
from outlinevec.models.vector_cache import Encode
from outlinevec.tagging.entries import Catalog
from outlinevec.tagging.words import Bags, Places, Vocabulary, windows_of

PROBE = "The loader hides its traffic and steals saved passwords."
_PARENTS_PART = 0.6  # of its children's probability, which a parent adds to its own in a ranking


@dataclass(frozen=True)
class Read:
    """Texts as a classifier sees them."""

    vectors: Vectors
    windows: Sequence[Bags]  # by text: the whole of it, and then its parts
    profile_bags: Bags

    @property
    def bags(self) -> Bags:
        return [own[0] for own in self.windows]

    def at(self, places: Sequence[int] | Places) -> "Read":
        windows = [self.windows[n] for n in places]
        return Read(self.vectors[places], windows, [self.profile_bags[n] for n in places])


@dataclass(frozen=True)
class Classifier:
    """A softmax over the entries and, last, "nothing". G is the number of the catalog's groups."""

    catalog: Catalog  # without what was learned from it
    version: str
    base: str
    probe: Vectors  # the base's vector of PROBE, by which it is known again
    centre: Vectors  # (width,)
    whitening: Vectors  # (width, width)
    vocabulary: Vocabulary
    of_vectors: Vectors  # (width, entries + 1)
    of_terms: Vectors  # (terms, entries + 1)
    bias: Vectors  # (entries + 1,)
    texts: list[str]  # the catalog's, group by group
    text_vectors: Vectors
    text_entries: Places
    is_example: NDArray[np.bool_]
    profile_vocabulary: Vocabulary
    of_profiles: Vectors  # (terms, G): how much more often an actor so described uses the group
    name_shares: dict[str, tuple[int, float]]
    held_out: list[tuple[str, str, float]]  # an example's entry, its text and its reciprocal rank

    def fits(self, encode: Encode) -> bool:
        found = unit(encode([PROBE]))[0]
        return found.shape == self.probe.shape and float(found @ self.probe) > 0.999

    def read(self, texts: Sequence[str], encode: Encode) -> Read:
        terms = list(map(windows_of, texts))
        vectors = unit((unit(encode(texts)) - self.centre) @ self.whitening)
        profile_bags = self.profile_vocabulary.bags([own[0] for own in terms])
        return Read(vectors, list(map(self.vocabulary.bags, terms)), profile_bags)

    def probabilities(self, read: Read) -> Vectors:
        by_terms = self.vocabulary.times(read.bags, self.of_terms)
        return softmax(read.vectors @ self.of_vectors + by_terms + self.bias)

    def by_best_window(self, read: Read) -> tuple[Vectors, Vectors]:
        """Each group's highest probability, and the whole text's for "nothing".

        A sentence may tell of three deeds, which one softmax would play off against each other.
        """
        sizes = np.array(list(map(len, read.windows)))
        starts, bags = sizes.cumsum() - sizes, [bag for own in read.windows for bag in own]
        by_vectors = np.repeat(read.vectors @ self.of_vectors + self.bias, sizes, axis=0)
        chances = softmax(by_vectors + self.vocabulary.times(bags, self.of_terms))
        return np.maximum.reduceat(self.by_group(chances), starts), chances[starts, -1:]

    def by_group(self, probabilities: Vectors) -> Vectors:
        order, starts = self._grouping
        return np.add.reduceat(probabilities[:, order], starts, axis=1)

    def ranking(self, read: Read) -> Vectors:
        """A score for each entry. A parent leads unless one child has most of the probability."""
        scores, heads = self.probabilities(read)[:, :-1], self.catalog.heads
        scores[:, heads] += _PARENTS_PART * (self.by_group(scores) - scores[:, heads])
        return scores

    def nearest(self, read: Read) -> Vectors:
        """By group, the cosine with the nearest of the catalog's texts."""
        starts = np.searchsorted(self._text_groups, range(len(self.catalog.heads)))
        return np.maximum.reduceat(read.vectors @ self.text_vectors.T, starts, axis=1)

    def example(self, vector: Vectors, place: int) -> str:
        """The entry's nearest example or, if it has none, sentence. A parent has its children's."""
        group = self.catalog.groups[place]
        own = np.arange(*np.searchsorted(self._text_groups, [group, group + 1]))
        if self.catalog.heads[group] != place:
            own = own[self.text_entries[own] == place]
        if self.is_example[own].any():
            own = own[self.is_example[own]]
        return self.texts[int(own[np.argmax(self.text_vectors[own] @ vector)])]

    @cached_property
    def _grouping(self) -> tuple[Places, Places]:
        groups = np.array(self.catalog.groups)
        order = np.argsort(groups, kind="stable")
        return order, np.searchsorted(groups[order], range(len(self.catalog.heads)))

    @cached_property
    def _text_groups(self) -> Places:
        return np.array(self.catalog.groups, np.intp)[self.text_entries]


def softmax(logits: Vectors) -> Vectors:
    powers: Vectors = np.exp(logits - logits.max(axis=1, keepdims=True))
    powers /= powers.sum(axis=1, keepdims=True)
    return powers
