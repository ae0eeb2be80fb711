"""Writes what only the recurrent families read: token arrays and word vectors."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from outlinevec.corpus.examples import PREVIOUS, Examples, appending
from outlinevec.corpus.kept import Kept, Part
from outlinevec.corpus.keys import Numbering, among, distinct
from outlinevec.corpus.records import Column, numbers
from outlinevec.corpus.settings import PrepareSettings
from outlinevec.corpus.splits import SPLITS, Split
from outlinevec.corpus.text_table import text_arrays
from outlinevec.corpus.vocabulary import END, SPECIALS, UNKNOWN, Vocabulary
from outlinevec.corpus.word_vectors import train_cbow

log = logging.getLogger(__name__)


def write_arrays(
    kept: Kept,
    vocabulary: Vocabulary,
    kinds: Sequence[str],
    settings: PrepareSettings,
    seed: int,
    folder: Path,
) -> None:
    scratch = folder / "known-words.txt"
    with scratch.open("w", encoding="utf-8") as known:
        texts = _write_texts(kept, vocabulary, settings, folder / "texts", known)
    log.info("training CBOW vectors for %d words", len(vocabulary) - len(SPECIALS))
    size, epochs = settings.word_size, settings.cbow_epochs
    np.save(
        folder / "word_vectors.npy", train_cbow(_Lines(scratch), vocabulary, size, epochs, seed)
    )
    scratch.unlink()
    vocabulary.save(folder / "vocabulary.json")
    np.save(folder / "word_counts.npy", _word_counts(kept, vocabulary, settings.max_words))
    for split in SPLITS:
        with appending(folder / split, "governor_offsets") as append:
            for part in kept:
                append(_examples(part, split, texts, kinds))


def _write_texts(
    kept: Kept, vocabulary: Vocabulary, settings: PrepareSettings, folder: Path, known: TextIO
) -> Numbering:
    """Each distinct text once. `known` gets a line of vocabulary words for each trained one."""
    texts = Numbering(part.keys.keys[part.targets.used] for part in kept)
    trained = distinct(part.keys.keys[part.targets.trained] for part in kept)
    oov_ids: dict[str, int] = {}
    with appending(folder, "offsets") as append:
        for part in kept:
            new = part.targets.used[texts.add(part.keys.keys[part.targets.used])]
            tokens, lengths = part.tokens.of(new)
            words = iter(part.tokens.words[tokens])
            rows = [list(islice(words, length)) for length in lengths]
            short = [row[: settings.max_words] for row in rows]
            append(text_arrays(short, vocabulary, settings.oov_positions, oov_ids))
            for place in np.flatnonzero(among(part.keys.keys[new], trained)):
                line = (word.lower() for word in rows[place] if vocabulary.id_of(word) != UNKNOWN)
                known.write(" ".join(line) + "\n")
    return texts


@dataclass(frozen=True)
class _Lines:
    """Sentences that can be read more than once."""

    path: Path

    def __iter__(self) -> Iterator[list[str]]:
        with self.path.open(encoding="utf-8") as lines:
            yield from map(str.split, lines)


def _examples(part: Part, split: Split, texts: Numbering, kinds: Sequence[str]) -> Examples:
    def renumbered(own: Column) -> Column:
        found = np.full(own.shape, -1, np.int32)
        found[own >= 0] = texts.of(part.keys.keys[own[own >= 0]])
        return found

    found, rows = part.targets, part.rows(split)
    places, governed = part.governors(split)
    kind = numbers(kinds.index(k) if k in kinds else -1 for k in found.kinds)
    kind = kind[found.governor_kinds[places]]
    known = kind >= 0  # a kind that training never saw has no matrix
    return Examples(
        renumbered(found.targets[rows]),
        renumbered(found.previous.reshape(-1, PREVIOUS)[rows]),
        np.cumsum(np.pad(np.bincount(governed[known], minlength=len(rows)), (1, 0))),
        renumbered(found.governor_texts[places[known]]),
        kind[known].astype(np.int16),
    )


def _word_counts(kept: Kept, vocabulary: Vocabulary, max_words: int) -> Column:
    counts = np.zeros(len(vocabulary), np.int64)
    for part in kept:
        tokens, lengths = part.tokens.of(part.texts("train"), max_words)
        counts += np.bincount(part.word_ids(vocabulary)[tokens], minlength=len(counts))
        counts[END] += len(lengths)
    return counts
