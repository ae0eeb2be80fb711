"""Turns texts into token arrays and the OOV map."""

from array import array
from collections.abc import Iterable, Sequence

import numpy as np

from outlinevec.corpus.recurrent.examples import Texts
from outlinevec.corpus.vocabulary import UNKNOWN, Vocabulary, case_counts


def text_arrays(rows: Iterable[Sequence[str]], vocabulary: Vocabulary, oov_positions: int) -> Texts:
    flat, offsets, oov_map, oov_cases = array("i"), array("q", [0]), array("i"), array("h")
    oov_ids: dict[str, int] = {}
    none = [-1] * oov_positions
    for tokens in rows:
        unknown: list[str] = []
        for token in tokens:
            if (word := vocabulary.id_of(token)) == UNKNOWN:
                word = oov_ids.setdefault(token.lower(), len(vocabulary) + len(oov_ids))
                unknown.append(token)
            flat.append(word)
        offsets.append(len(flat))
        ids = [oov_ids[token.lower()] for token in unknown]
        oov_map.extend((ids + none)[:oov_positions] + (ids[::-1] + none)[:oov_positions])
        oov_cases.extend(case_counts(unknown))
    both_ends = np.reshape(oov_map, (-1, 2 * oov_positions))
    return Texts(np.array(flat), np.array(offsets), both_ends, np.reshape(oov_cases, (-1, 3)))
