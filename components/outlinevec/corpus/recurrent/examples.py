"""The prepared corpus, as memory-mapped arrays. It needs only numpy.

Each distinct text is stored once and examples refer to it by number, -1 standing for none. A token
below the vocabulary's size is a vocabulary word; each larger one is a particular OOV word.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from outlinevec.corpus.prepared import read_header
from outlinevec.corpus.splits import SPLITS, Split
from outlinevec.corpus.vocabulary import Vocabulary
from outlinevec.errors import OutlinevecError

PREVIOUS = 3
"""Sentences before a target that are kept: CSE's current sentence and two of context."""

Ints = NDArray[np.integer[Any]]


@dataclass(frozen=True)
class _Arrays:
    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        for field in fields(self):
            np.save(folder / f"{field.name}.npy", getattr(self, field.name), allow_pickle=False)

    @classmethod
    def open(cls, folder: Path) -> Self:
        paths = (folder / f"{field.name}.npy" for field in fields(cls))
        return cls(*(np.load(path, mmap_mode="r").view(np.ndarray) for path in paths))


def has_arrays(prepared: Path) -> bool:
    return (prepared / "texts").exists()


def _rows(offsets: Ints, picked: Ints, width: int = 1) -> tuple[Ints, NDArray[np.bool_]]:
    """Index ragged rows as a padded matrix: the places to read, and which of them are real."""
    starts = offsets[picked]
    lengths = offsets[picked + 1] - starts
    steps = np.arange(lengths.max(initial=width))
    real = steps < lengths[:, None]
    return np.where(real, starts[:, None] + steps, 0), real


@dataclass(frozen=True)
class Texts(_Arrays):
    tokens: Ints
    offsets: Ints
    oov_map: Ints  # (texts, 2η): the first η OOV words, then the last η from the end; -1 for none
    oov_cases: Ints  # (texts, 3): OOV words with an initial capital, all capitals, any capital

    def padded(self, texts: Ints) -> Ints:
        """(texts, longest) tokens, with -1 after each text's end."""
        places, real = _rows(self.offsets, texts)
        return np.where(real, self.tokens[places], -1)


@dataclass(frozen=True)
class Examples(_Arrays):
    """Target sentences, each with its governors and the sentences before it, nearest first."""

    targets: Ints
    previous: Ints  # (examples, PREVIOUS)
    governor_offsets: Ints
    governor_texts: Ints
    governor_kinds: Ints

    def __len__(self) -> int:
        return len(self.targets)


@dataclass(frozen=True)
class PreparedCorpus:
    vocabulary: Vocabulary
    kinds: tuple[str, ...]
    max_words: int
    word_vectors: NDArray[np.float32]
    word_counts: Ints  # in the training targets, with OOV words as <unk> and an end for each
    texts: Texts
    examples: dict[Split, Examples]

    @classmethod
    def open(cls, folder: Path) -> "PreparedCorpus":
        header = read_header(folder)
        if not has_arrays(folder):
            raise OutlinevecError(
                f"{folder} has no token arrays, which are made only for the recurrent families; "
                "name one under `train` in params.yaml, and use `outlinevec run`"
            )
        return cls(
            Vocabulary.load(folder / "vocabulary.json"),
            tuple(header["kinds"]),
            header["max_words"],
            np.load(folder / "word_vectors.npy", mmap_mode="r"),
            np.load(folder / "word_counts.npy"),
            Texts.open(folder / "texts"),
            {split: Examples.open(folder / split) for split in SPLITS},
        )

    def draw(self, split: Split, rows: Ints, contexts: Ints | None = None) -> "Draw":
        """Pick examples. With `contexts`, each target gets another example's surroundings."""
        return Draw(self, self.examples[split], rows, rows if contexts is None else contexts)


@dataclass(frozen=True)
class Draw:
    """Some examples, from which each family takes what it needs for a batch."""

    corpus: PreparedCorpus
    examples: Examples
    rows: Ints
    contexts: Ints

    @property
    def targets(self) -> Ints:
        return self.examples.targets[self.rows]

    @property
    def previous(self) -> Ints:
        return self.examples.previous[self.contexts]

    def governors(
        self, kinds: Sequence[str], most: int, rng: np.random.Generator
    ) -> tuple[Ints, Ints]:
        """(examples, most) texts and places in `kinds`, drawn at random where there are more."""
        places, real = _rows(self.examples.governor_offsets, self.contexts, most)
        renumbered = np.array([kinds.index(k) if k in kinds else -1 for k in self.corpus.kinds])
        kind = np.where(real, renumbered[self.examples.governor_kinds[places]], -1)
        text = np.where(kind >= 0, self.examples.governor_texts[places], -1)
        chosen = np.argsort(rng.random(kind.shape) + (kind < 0), axis=1)[:, :most]
        return np.take_along_axis(text, chosen, 1), np.take_along_axis(kind, chosen, 1)
