"""Numbers the distinct texts of a corpus, and turns them into token arrays and the OOV map."""

import sys
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from outlinevec.corpus.examples import Texts
from outlinevec.corpus.overlap import BenchmarkText
from outlinevec.corpus.vocabulary import UNKNOWN, Vocabulary, case_counts
from outlinevec.tokens import tokenize


class TextTable:
    def __init__(self, benchmarks: BenchmarkText, max_words: int) -> None:
        self._benchmarks = benchmarks
        self._max_words = max_words
        self._numbers: dict[str, int] = {}
        self.tokens: list[tuple[str, ...]] = []

    def number(self, text: str) -> int:
        """The text's number, or -1 if it overlaps a benchmark's query."""
        if (number := self._numbers.get(text)) is None:
            number = -1 if self._benchmarks.overlaps_query(text) else len(self.tokens)
            self._numbers[text] = number
            if number >= 0:
                self.tokens.append(tuple(map(sys.intern, tokenize(text))))
        return number

    def as_read(self, number: int) -> str:
        """What a model sees of a text; texts that agree in this are the same to it."""
        return " ".join(self.tokens[number][: self._max_words]).lower()

    def word_counts(self, numbers: Iterable[int]) -> Counter[str]:
        return Counter(token.lower() for number in numbers for token in self.tokens[number])

    def arrays(self, vocabulary: Vocabulary, oov_positions: int) -> Texts:
        oov_ids: dict[str, int] = {}
        flat, offsets = array("i"), array("q", [0])
        oov_map = np.full((len(self.tokens), 2, oov_positions), -1, np.int32)
        oov_cases = np.zeros((len(self.tokens), 3), np.int16)
        for number, tokens in enumerate(self.tokens):
            unknown: list[str] = []
            for token in tokens[: self._max_words]:
                if (word := vocabulary.id_of(token)) == UNKNOWN:
                    word = oov_ids.setdefault(token.lower(), len(vocabulary) + len(oov_ids))
                    unknown.append(token)
                flat.append(word)
            offsets.append(len(flat))
            if unknown:
                ids = [oov_ids[token.lower()] for token in unknown]
                oov_map[number, :, : len(ids)] = ids[:oov_positions], ids[::-1][:oov_positions]
                oov_cases[number] = case_counts(unknown)
        return Texts(
            np.array(flat), np.array(offsets), oov_map.reshape(len(self.tokens), -1), oov_cases
        )


@dataclass(frozen=True)
class KnownWords:
    """The vocabulary words of some texts, which can be read more than once."""

    table: TextTable
    numbers: list[int]
    vocabulary: Vocabulary

    def __iter__(self) -> Iterator[list[str]]:
        for number in self.numbers:
            tokens = self.table.tokens[number]
            yield [token.lower() for token in tokens if self.vocabulary.id_of(token) != UNKNOWN]
