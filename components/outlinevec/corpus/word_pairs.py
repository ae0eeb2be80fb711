"""A corpus's words, and the pairs of them that stand side by side. Screening judges by these."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from outlinevec.corpus.prepared import read_packed, write_packed
from outlinevec.corpus.vocabulary import SPECIALS, UNKNOWN, Vocabulary

_FILE = "word_pairs.json.xz"
_SENTENCES_AT_ONCE = 50_000

Text = NDArray[np.int64]
"""Words' ids, with -1 after each sentence."""


@dataclass(frozen=True)
class WordPairs:
    """The pairs are those of the training targets, and the shares those of the development ones."""

    vocabulary: Vocabulary
    pairs: NDArray[np.int64]  # in order
    known_words: float = 0
    familiarity: float = 0  # the share of known pairs

    @classmethod
    def of(
        cls, vocabulary: Vocabulary, train: Iterable[Sequence[str]], dev: Iterable[Sequence[str]]
    ) -> Self:
        is_word = np.array([n == UNKNOWN or w.isalpha() for n, w in enumerate(vocabulary.words)])

        def text_of(sentences: Iterable[Sequence[str]]) -> Text:
            rows = ([*map(vocabulary.id_of, tokens), -1] for tokens in sentences)
            text = np.fromiter(chain.from_iterable(rows), np.int64)
            return np.asarray(text[(text < 0) | is_word[text]])

        found, left = cls(vocabulary, np.empty(0, np.int64)), iter(train)
        while len(text := text_of(islice(left, _SENTENCES_AT_ONCE))):
            found = replace(found, pairs=np.union1d(found.pairs, found._coded(text)))
        known, familiar = found.shares(text_of(dev))
        return replace(found, known_words=known, familiarity=familiar)

    def known_pairs(self, text: Text) -> int:
        coded = self._coded(text)
        return int((self.pairs.searchsorted(coded, "right") - self.pairs.searchsorted(coded)).sum())

    def shares(self, text: Text) -> tuple[float, float]:
        """Of known words, and of known pairs."""
        words, pairs = int((text >= 0).sum()), int(((text[:-1] >= 0) & (text[1:] >= 0)).sum())
        return int((text > UNKNOWN).sum()) / max(1, words), self.known_pairs(text) / max(1, pairs)

    def _coded(self, text: Text) -> NDArray[np.int64]:
        first, second = text[:-1], text[1:]
        both = (first > UNKNOWN) & (second > UNKNOWN)
        return np.asarray((first * len(self.vocabulary) + second)[both])

    def save(self, prepared: Path) -> None:
        gaps = np.diff(self.pairs, prepend=0).tolist()
        words, shares = self.vocabulary.words[len(SPECIALS) :], (self.known_words, self.familiarity)
        write_packed(prepared / _FILE, {"words": words, "gaps": gaps, "shares": shares})

    @classmethod
    def open(cls, prepared: Path) -> Self:
        stored = read_packed(prepared / _FILE)
        pairs = np.cumsum(stored["gaps"], dtype=np.int64)
        return cls(Vocabulary(stored["words"]), pairs, *stored["shares"])
