"""The one cut of a document into passages, which training, evaluation and search share.

The base model therefore reads a corpus once: all three ask its cache for the same texts.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby

from outlinevec.document import Annotation, Sentence

PASSAGE_WORDS = 200
_MIN_WORDS = 5
_PROSE = ("body", "list_item", "table")
_OPENING = ("title", "heading")
_SECTIONS = ("heading", "style", "toc")


@dataclass(frozen=True)
class Passage:
    """A section, or an equal part of a long one."""

    above: tuple[str, ...]  # the document's title, and the last two headings
    sentences: tuple[str, ...]  # without the headings that open it
    span: range  # its sentences' places in the document, those headings included

    @property
    def text(self) -> str:
        """What a model reads."""
        return " ".join(filter(None, [as_text(self.above), *self.sentences]))


def cut(annotation: Annotation) -> list[Passage]:
    """Every sentence is in just one passage."""
    sections: list[tuple[list[Sentence], list[Sentence]]] = []
    for sentence in annotation.sentences:
        if not sections or (sentence.role in _OPENING and sections[-1][1]):
            sections.append(([], []))
        sections[-1][sentence.role not in _OPENING].append(sentence)
    paths, start = heading_paths(annotation), 0
    passages = []
    for opening, body in sections:
        path = paths[body[0].index] if body else ()
        headings = dict.fromkeys([*path, *(sentence.text for sentence in opening[-2:])])
        nearest = [heading for heading in headings if heading != annotation.title][-2:]
        above, before = tuple(filter(None, [annotation.title, *nearest])), len(opening)
        for part in list(_even_parts([sentence.text for sentence in body])) or [[]]:
            end = start + before + len(part)
            passages.append(Passage(above, tuple(part), range(start, end)))
            start, before = end, 0
    return passages


def passages_of(annotation: Annotation, usable: Callable[[str], bool]) -> Iterator[Passage]:
    """The passages with only their usable prose, for training. Their `text` is not cached."""
    for passage in cut(annotation):
        own = annotation.sentences[passage.span.start : passage.span.stop]
        if prose := dict.fromkeys(s.text for s in own if is_prose(s) and usable(s.text)):
            above = tuple(filter(usable, passage.above))
            yield replace(passage, above=above, sentences=tuple(prose))


def heading_paths(annotation: Annotation) -> list[list[str]]:
    """By sentence, outermost first. The table of contents counts if the text has no heading."""
    found = defaultdict[int, list[tuple[int | None, str]]](list)
    for edge in annotation.dependencies:
        if edge.kind.startswith(_SECTIONS):
            found[edge.target].append((edge.governor, edge.text))
    paths = []
    for sentence in annotation.sentences:
        placed = sorted((at, text) for at, text in found[sentence.index] if at is not None)
        paths.append(list(dict.fromkeys(text for _, text in placed or found[sentence.index])))
    return paths


def opening(roles: Sequence[str]) -> int:
    """How many headings come before a passage's own text; none, if it has no other."""
    return next((place for place, role in enumerate(roles) if role not in _OPENING), 0)


def is_prose(sentence: Sentence) -> bool:
    return sentence.role in _PROSE and len(sentence.text.split(None, _MIN_WORDS)) >= _MIN_WORDS


def _even_parts(texts: Collection[str]) -> Iterator[list[str]]:
    """Runs of equal length, as near to `PASSAGE_WORDS` as can be."""
    *starts, total = accumulate((len(text.split()) or 1 for text in texts), initial=0)
    count = max(1, round(total / PASSAGE_WORDS))
    parts = (start * count // total for start in starts)
    for _, run in groupby(zip(parts, texts, strict=True), lambda placed: placed[0]):
        yield [text for _, text in run]


def as_text(parts: Iterable[str]) -> str:
    """Titles, headings and sentences as running text."""
    return " ".join(part if part.endswith((".", "!", "?", ":")) else f"{part}." for part in parts)
