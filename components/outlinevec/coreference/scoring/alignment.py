"""Carries ranges of a Markdown source over to the sentences that are read from it."""

import re
from bisect import bisect_right
from difflib import SequenceMatcher

from outlinevec.coreference.discourse import WINDOWS
from outlinevec.coreference.scoring.labelled import Place
from outlinevec.reading import read_document
from outlinevec.structure import annotate_document

_WORD = re.compile(r"[^\W_]+")
_LINK_TARGET = re.compile(r"\]\([^()\s]*\)")


class Aligned:
    """A report as `outlinevec coref` reads it. Its words are matched to the source's in order."""

    def __init__(self, source: str) -> None:
        document = read_document(source.encode(), "report.txt")
        self.annotation = annotate_document(document, "report.txt", WINDOWS)
        read = [
            (s.index, word) for s in self.annotation.sentences for word in _WORD.finditer(s.text)
        ]
        written = list(_WORD.finditer(_LINK_TARGET.sub(lambda link: " " * len(link[0]), source)))
        matcher = SequenceMatcher(None, [w[0] for w in written], [w[0] for _, w in read], False)
        self._starts = [word.start() for word in written]
        self._places = {
            a + n: Place(read[b + n][0], *read[b + n][1].span())
            for a, b, size in matcher.get_matching_blocks()
            for n in range(size)
        }

    def places(self, start: int, end: int) -> list[Place]:
        """The words of a range that were read, as one place for each sentence."""
        found: dict[int, Place] = {}
        for word in range(
            bisect_right(self._starts, start - 1), bisect_right(self._starts, end - 1)
        ):
            if place := self._places.get(word):
                found[place.sentence] = found.get(place.sentence, place)._replace(end=place.end)
        return list(found.values())

    def place(self, start: int, end: int) -> Place:
        """What the reader left out still counts, as something that no method can find."""
        return next(iter(self.places(start, end)), Place(-1, start, end))
