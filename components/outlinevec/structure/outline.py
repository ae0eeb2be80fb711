"""A document cut into sentences: what every rule reads."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from outlinevec.document import Block, Dependency, Document, Link, Sentence

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def match_key(text: str) -> str:
    """`text` without case, spacing and punctuation, to tell when two lines say the same."""
    return _NOT_ALPHANUMERIC.sub("", text.casefold())


@dataclass(slots=True)
class Passage:
    """A block with its sentences (at least one), and where each starts in the block's text."""

    block: Block
    sentences: Sequence[Sentence]
    starts: Sequence[int]

    def holder(self, link: Link) -> Sentence:
        """The sentence that holds `link`. A mark between two sentences belongs to the first."""
        if len(self.sentences) == 1:
            return self.sentences[0]
        find = bisect_left if link.start == link.end else bisect_right
        return self.sentences[max(find(self.starts, link.start) - 1, 0)]


@dataclass(frozen=True, slots=True)
class Opening:
    """A section opens at passage `at`, and runs to the next opening of the same or a lower rank.

    With no `text` it only ends sections.
    """

    at: int
    rank: int
    kind: str = ""
    text: str = ""
    governor: int | None = None


@dataclass(frozen=True, slots=True)
class Outline:
    """`passages` matches `document.blocks` one to one.

    `styled` gives the rank of each passage that only looks like a heading, and `listed` the
    passage at which each entry of the table of contents is found.
    """

    document: Document
    name: str
    sentences: Sequence[Sentence]
    passages: Sequence[Passage]
    styled: dict[int, int]
    listed: dict[int, int]

    def opening(self, at: int, rank: int, kind: str) -> Opening:
        """The section that the passage `at` heads."""
        heading = self.passages[at].sentences[0]
        return Opening(at, rank, kind, heading.text, heading.index)


def governs(governor: Sentence, target: Sentence, kind: str) -> Dependency:
    return Dependency(target.index, kind, governor.text, governor.index)


def sections(outline: Outline, openings: Sequence[Opening]) -> Iterator[Dependency]:
    """Each sentence's dependencies on the sections around it, outermost first."""
    if not any(opening.text for opening in openings):
        return
    pending = sorted(openings, key=lambda opening: opening.at, reverse=True)
    around: list[Opening] = []
    has_text = False
    for at, passage in enumerate(outline.passages):
        while pending and pending[-1].at == at:
            opening = pending.pop()
            while around and around[-1].rank >= opening.rank:
                around.pop()
            if opening.text:
                around.append(opening)
            has_text = False
        role = passage.sentences[0].role
        if role == "title" or (role == "footnote" and has_text):
            continue  # notes follow the last section without being part of it
        has_text = has_text or role not in ("heading", "footnote")
        for sentence in passage.sentences:
            for section in around:
                yield Dependency(sentence.index, section.kind, section.text, section.governor)
