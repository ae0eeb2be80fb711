"""A corpus's words, and the pairs of them that stand side by side. Screening judges by these."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from outlinevec.corpus.examples import Ints, PreparedCorpus, read_header
from outlinevec.corpus.keys import among, distinct
from outlinevec.corpus.packed import read_packed, write_packed
from outlinevec.corpus.vocabulary import SPECIALS, UNKNOWN, Vocabulary

_FILE = "word_pairs.json.xz"

Rows = tuple[Ints, Ints]
"""Some sentences' words in a row, and how many each has."""


@dataclass(frozen=True)
class WordPairs:
    """The pairs are those of the training targets, and the shares those of the development ones."""

    vocabulary: Vocabulary
    pairs: Ints
    known_words: float = 0
    familiarity: float = 0  # the share of known pairs

    @classmethod
    def of(cls, vocabulary: Vocabulary, train: Iterable[Rows], dev: Iterable[Rows]) -> Self:
        found = cls(vocabulary, np.empty(0, np.uint64))
        found = replace(found, pairs=distinct(found._coded(found._text(rows)) for rows in train))
        known, familiar = found.shares(map(found._text, dev))
        return replace(found, known_words=known, familiarity=familiar)

    def known_pairs(self, text: Ints) -> int:
        """`text` is words, with -1 between sentences."""
        return int(among(self._coded(text), self.pairs).sum())

    def shares(self, texts: Iterable[Ints]) -> tuple[float, float]:
        """Of known words, and of known pairs."""
        known = words = familiar = pairs = 0
        for text in texts:
            known += int((text > UNKNOWN).sum())
            words += int((text >= 0).sum())
            familiar += self.known_pairs(text)
            pairs += int(((text[:-1] >= 0) & (text[1:] >= 0)).sum())
        return known / max(1, words), familiar / max(1, pairs)

    @cached_property
    def _is_word(self) -> Ints:
        return np.array([n == UNKNOWN or w.isalpha() for n, w in enumerate(self.vocabulary.words)])

    def _text(self, rows: Rows) -> Ints:
        text = np.insert(rows[0].astype(np.int64), np.cumsum(rows[1]), -1)
        return np.asarray(text[(text < 0) | self._is_word[text]])

    def _coded(self, text: Ints) -> Ints:
        first, second = text[:-1], text[1:]
        both = (first > UNKNOWN) & (second > UNKNOWN)
        return np.asarray((first * len(self.vocabulary) + second)[both], np.uint64)

    def save(self, prepared: Path) -> None:
        gaps = np.diff(self.pairs.astype(np.int64), prepend=0).tolist()
        words, shares = self.vocabulary.words[len(SPECIALS) :], (self.known_words, self.familiarity)
        write_packed(prepared / _FILE, {"words": words, "gaps": gaps, "shares": shares})

    @classmethod
    def open(cls, prepared: Path) -> Self:
        if read_header(prepared)["format"] == 1:  # which always has the token arrays
            corpus = PreparedCorpus.open(prepared)
            texts = (np.unique(corpus.examples[split].targets) for split in ("train", "dev"))
            train, dev = (_rows(corpus, numbers) for numbers in texts)
            return cls.of(corpus.vocabulary, [train], [dev])
        stored = read_packed(prepared / _FILE)
        pairs = np.cumsum(stored["gaps"]).astype(np.uint64)
        return cls(Vocabulary(stored["words"]), pairs, *stored["shares"])


def _rows(corpus: PreparedCorpus, texts: Ints) -> Rows:
    padded = corpus.texts.padded(texts)
    words = padded[padded >= 0]
    return np.where(words < len(corpus.vocabulary), words, UNKNOWN), (padded >= 0).sum(axis=1)
