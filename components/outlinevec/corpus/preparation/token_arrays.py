"""Writes what only the recurrent families read: token arrays and word vectors."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from outlinevec.corpus.preparation.settings import PrepareSettings
from outlinevec.corpus.preparation.targets import Target, Targets
from outlinevec.corpus.preparation.word_vectors import train_cbow
from outlinevec.corpus.recurrent.examples import PREVIOUS, Examples
from outlinevec.corpus.recurrent.text_arrays import text_arrays
from outlinevec.corpus.vocabulary import END, SPECIALS, UNKNOWN, Vocabulary

log = logging.getLogger(__name__)


def write_arrays(
    targets: Targets,
    vocabulary: Vocabulary,
    kinds: Sequence[str],
    settings: PrepareSettings,
    seed: int,
    folder: Path,
) -> None:
    vocabulary.save(folder / "vocabulary.json")
    rows = map(targets.words, range(len(targets.tokens)))
    text_arrays(rows, vocabulary, settings.oov_positions).save(folder / "texts")
    for split, found in targets.of_split.items():
        _examples(found, kinds).save(folder / split)

    training = targets.of_split["train"]
    words = (vocabulary.id_of(word) for target in training for word in targets.words(target.text))
    counts = np.bincount(np.fromiter(words, np.int32), minlength=len(vocabulary))
    counts[END] += len(training)
    np.save(folder / "word_counts.npy", counts)

    log.info("training CBOW vectors for %d words", len(vocabulary) - len(SPECIALS))
    trained = (map(vocabulary.id_of, targets.tokens[n].split()) for n in sorted(targets.trained))
    known = [[vocabulary.words[word] for word in row if word != UNKNOWN] for row in trained]
    vectors = train_cbow(known, vocabulary, settings.word_size, settings.cbow_epochs, seed)
    np.save(folder / "word_vectors.npy", vectors)


def _examples(targets: Sequence[Target], kinds: Sequence[str]) -> Examples:
    # A kind that training never saw has no matrix.
    governors = [[one for one in target.governors if one[1] in kinds] for target in targets]
    return Examples(
        np.array([target.text for target in targets], np.int32),
        np.array([target.previous for target in targets], np.int32).reshape(-1, PREVIOUS),
        np.cumsum([0, *map(len, governors)]),
        np.array([text for own in governors for text, _ in own], np.int32),
        np.array([kinds.index(kind) for own in governors for _, kind in own], np.int16),
    )
