"""Sets new documents against the corpus's profile, so that junk is found before it is learned.

Each measure is relative to the corpus's own held-out text, so none knows a language or a field.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from outlinevec.corpus.overlap import words
from outlinevec.corpus.vocabulary import UNKNOWN
from outlinevec.corpus.word_pairs import WordPairs
from outlinevec.quality.settings import ScreeningSettings
from outlinevec.tokens import tokenize

_FEWEST_CHARACTERS = 150  # less says too little about a document
_FEWEST_PAIRS = 40  # known ones in the shuffled text, or else the ratio is noise
_SHUFFLES = 5
_RUN = 5
_TERM_DOCUMENTS = 3
_TEMPLATE_DOCUMENTS, _TEMPLATE_SHARE = 5, 0.8


@dataclass(frozen=True)
class Measures:
    known_words: float
    familiarity: float  # the share of known word pairs
    word_order: float
    repetition: float


class Profile:
    """The corpus's words, and the pairs of them that stand side by side in training text."""

    def __init__(self, corpus: WordPairs) -> None:
        self._corpus, self._vocabulary = corpus, corpus.vocabulary
        self.known_words, self.familiarity = corpus.known_words, corpus.familiarity

    def measure(self, sentences: Sequence[str]) -> Measures:
        ids = [
            number
            for text in sentences
            for number in (*(self._vocabulary.id_of(t) for t in tokenize(text) if t.isalpha()), -1)
        ]
        text = np.array(ids, np.int64)
        known, familiar = self._corpus.shares(text)
        rng, mixed, chance = np.random.default_rng(0), text.copy(), 0.0
        for _ in range(_SHUFFLES):
            mixed[text >= 0] = rng.permutation(text[text >= 0])
            chance += self._corpus.known_pairs(mixed) / _SHUFFLES
        runs = _runs(sentences)
        return Measures(
            known,
            familiar,
            self._corpus.known_pairs(text) / chance if chance >= _FEWEST_PAIRS else np.inf,
            1 - len(set(runs)) / len(runs) if runs else 0,
        )

    def new_terms(self, documents: Mapping[str, Sequence[str]]) -> list[str]:
        """Words that the vocabulary lacks and several documents share, the most common first."""
        found = Counter(
            word
            for sentences in documents.values()
            for word in sorted({token.lower() for text in sentences for token in tokenize(text)})
            if word[0].isalpha() and self._vocabulary.id_of(word) == UNKNOWN
        )
        return [word for word, count in found.most_common() if count >= _TERM_DOCUMENTS]


def screen(
    profile: Profile,
    documents: Mapping[str, Sequence[str]],
    sources: Mapping[str, str],
    limits: ScreeningSettings,
) -> dict[str, tuple[str, str]]:
    """The reason and its detail, for each document that is to be kept out."""
    verdicts: dict[str, tuple[str, str]] = {}
    suspects: dict[str, str] = {}
    shared = Counter(run for sentences in documents.values() for run in set(_runs(sentences)))
    for name, sentences in documents.items():
        own = set(_runs(sentences))
        common = sum(shared[run] >= _TEMPLATE_DOCUMENTS for run in own) / max(1, len(own))
        if common > _TEMPLATE_SHARE:
            suspects[name] = f"{common:.0%} of its text is in other new documents"
        if sum(map(len, sentences)) < _FEWEST_CHARACTERS:
            continue
        found = profile.measure(sentences)
        # Squared, since a small corpus that knows little even of its own text is a poor judge.
        if found.known_words < limits.known_words * profile.known_words**2:
            detail = (
                f"{found.known_words:.0%} of its words are known, not {profile.known_words:.0%}"
            )
            verdicts[name] = "another language or noise", detail
        elif found.repetition > limits.repetition:
            verdicts[name] = "repetitive", f"{found.repetition:.0%} of it repeats itself"
        elif found.word_order < limits.word_order:
            verdicts[name] = "word salad", "its words make hardly more known pairs than shuffled"
        elif found.familiarity < limits.flood_familiarity * profile.familiarity**2:
            suspects[name] = (
                f"{found.familiarity:.0%} of its pairs are known, not {profile.familiarity:.0%}"
            )

    # One odd post is news. Most of a source's batch being odd is a flood.
    batches = defaultdict(set)
    for name in documents:
        batches[sources[name]].add(name)
    for batch in batches.values():
        odd = batch & {*verdicts, *suspects}
        if len(odd) >= limits.flood_documents and 2 * len(odd) > len(batch):
            verdicts |= {name: ("flood", suspects[name]) for name in odd - verdicts.keys()}
    return verdicts


def _runs(sentences: Sequence[str]) -> list[int]:
    """Hashes of the runs of words, with all numbers alike."""
    found = ["0" if word.isdigit() else word for word in words(" ".join(sentences))]
    starts = range(max(1, len(found) - _RUN + 1)) if found else ()
    return [hash(tuple(found[start : start + _RUN])) for start in starts]
