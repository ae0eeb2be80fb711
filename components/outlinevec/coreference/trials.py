"""A sentence with a candidate in a reference's place, and its governors, as `ours` reads them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from outlinevec.coreference.discourse import WINDOWS, Candidate, Discourse
from outlinevec.coreference.mentions import Reference, Span
from outlinevec.corpus.recurrent.examples import PREVIOUS, Examples, PreparedCorpus
from outlinevec.corpus.recurrent.text_arrays import text_arrays
from outlinevec.corpus.vocabulary import UNKNOWN, Vocabulary
from outlinevec.document import window_kind
from outlinevec.models.recurrent.settings import Architecture
from outlinevec.tokens import tokenize

NAME = "A name"
"""No token has a space, so no vocabulary has this one. A candidate is written as this single word,
and so reaches the decoder as an OOV variable even if its name is long or is in the vocabulary."""

Trial = tuple[Reference, Candidate | None]
"""With no candidate, the sentence as it stands."""
Words = tuple[str, ...]


class Written(NamedTuple):
    """`slot` has the places in `target` of the reference, or of the name that replaces it."""

    target: Words
    slot: slice
    governors: list[tuple[str, Words]]


class Writer:
    def __init__(self, discourse: Discourse, shape: Architecture, vocabulary: Vocabulary) -> None:
        self._discourse, self._shape, self._vocabulary = discourse, shape, vocabulary

    def write(self, reference: Reference, candidate: Candidate | None) -> Written:
        span, tokens = reference.span, self._discourse.sentences[reference.span.sentence]
        middle = tokens.words[span.start : span.end]
        if candidate:
            middle = [NAME, "'s"] if reference.possessive else [NAME]
        # The model reads only so many words, so a long sentence is entered nearer to the reference.
        # It ends at the same word whatever is in the slot.
        first = max(0, span.start - self._shape.max_words // 2)
        last = max(span.end, first + self._shape.max_words - 1)
        before, after = tokens.words[first : span.start], tokens.words[span.end : last]
        target = (*before, *middle, *after)[: self._shape.max_words]
        slot = slice(len(before), len(before) + len(middle))
        return Written(target, slot, self._governors(span.sentence, candidate))

    def _governors(self, sentence: int, candidate: Candidate | None) -> list[tuple[str, Words]]:
        """Where no governor offers the name, its own sentence stands in as the furthest window."""
        shape = self._shape
        governors = [
            (edge.kind, self._naming(edge.governor, candidate) or tuple(tokenize(edge.text)))
            for edge in self._discourse.governors[sentence]
            if edge.kind in shape.kinds and edge.text
        ]
        governors = [(kind, words[: shape.max_words]) for kind, words in governors]
        if candidate and not any(self._offers_name(words) for _, words in governors):
            far = next((k for k in map(window_kind, WINDOWS) if k in shape.kinds), shape.kinds[0])
            own = self._naming(candidate.mention.sentence, candidate)
            own = own if self._offers_name(own[: shape.max_words]) else own[own.index(NAME) :]
            governors = [(far, own[: shape.max_words]), *(g for g in governors if g[0] != far)]
        # Where there are too many, those that offer the name and the neighbours are kept.
        governors.sort(key=lambda g: (not self._offers_name(g[1]), not g[0].startswith("window")))
        return governors[: shape.max_governors]

    def _naming(self, sentence: int | None, candidate: Candidate | None) -> Words:
        """The sentence with each of the candidate's names as NAME; nothing if it has none."""
        if sentence is None or candidate is None:
            return ()
        spans = [span for span, one in self._discourse.names[sentence] if one is candidate.entity]
        return tuple(self._replaced(sentence, spans)) if spans else ()

    def _replaced(self, sentence: int, spans: Sequence[Span]) -> Iterator[str]:
        words, done = self._discourse.sentences[sentence].words, 0
        for span in spans:
            yield from (*words[done : span.start], NAME)
            done = span.end
        yield from words[done:]

    def _offers_name(self, words: Words) -> bool:
        """Only a governor's first and last few unknown words have variables."""
        unknown = [word for word in words if self._vocabulary.id_of(word) == UNKNOWN]
        return NAME in (
            *unknown[: self._shape.oov_positions],
            *unknown[-self._shape.oov_positions :],
        )

    def corpus(self, written: Sequence[Written]) -> PreparedCorpus:
        """The trials as examples, so that they are read exactly as in training."""
        shape = self._shape
        rows: dict[Words, int] = {}
        targets = [rows.setdefault(one.target, len(rows)) for one in written]
        governors = [governor for one in written for governor in one.governors]
        examples = Examples(
            np.array(targets),
            np.full((len(written), PREVIOUS), -1),
            np.cumsum([0, *(len(one.governors) for one in written)]),
            # One more, for a draw to read where there are none.
            np.array([*(rows.setdefault(words, len(rows)) for _, words in governors), 0]),
            np.array([*(shape.kinds.index(kind) for kind, _ in governors), 0]),
        )
        arrays = text_arrays(rows, self._vocabulary, shape.oov_positions)
        unused = np.zeros(0, np.float32), np.zeros(0, np.int64)
        return PreparedCorpus(
            self._vocabulary, shape.kinds, shape.max_words, *unused, arrays, {"test": examples}
        )
