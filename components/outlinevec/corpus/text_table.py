"""Turns texts into token arrays and the OOV map."""

from array import array
from collections.abc import Sequence

import numpy as np

from outlinevec.corpus.examples import Texts
from outlinevec.corpus.vocabulary import UNKNOWN, Vocabulary, case_counts
from outlinevec.tokens import tokenize


class TextTable:
    """Numbers distinct texts."""

    def __init__(self, max_words: int) -> None:
        self._max_words = max_words
        self._numbers: dict[str, int] = {}

    def number(self, text: str) -> int:
        return self._numbers.setdefault(text, len(self._numbers))

    def arrays(self, vocabulary: Vocabulary, oov_positions: int) -> Texts:
        rows = [tokenize(text)[: self._max_words] for text in self._numbers]
        return text_arrays(rows, vocabulary, oov_positions, {})


def text_arrays(
    rows: Sequence[Sequence[str]],
    vocabulary: Vocabulary,
    oov_positions: int,
    oov_ids: dict[str, int],
) -> Texts:
    """`oov_ids` has the unknown words so far, and gets the new ones."""
    flat, offsets = array("i"), array("q", [0])
    oov_map = np.full((len(rows), 2, oov_positions), -1, np.int32)
    oov_cases = np.zeros((len(rows), 3), np.int16)
    for number, tokens in enumerate(rows):
        unknown: list[str] = []
        for token in tokens:
            if (word := vocabulary.id_of(token)) == UNKNOWN:
                word = oov_ids.setdefault(token.lower(), len(vocabulary) + len(oov_ids))
                unknown.append(token)
            flat.append(word)
        offsets.append(len(flat))
        if unknown:
            ids = [oov_ids[token.lower()] for token in unknown]
            oov_map[number, :, : len(ids)] = ids[:oov_positions], ids[::-1][:oov_positions]
            oov_cases[number] = case_counts(unknown)
    both_ends = oov_map.reshape(len(rows), 2 * oov_positions)
    return Texts(np.array(flat), np.array(offsets), both_ends, oov_cases)
