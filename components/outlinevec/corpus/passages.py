"""Cuts a document's prose into passages: runs of sentences that stay within one section."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby

from outlinevec.document import Annotation, Sentence

PASSAGE_WORDS = 150
_MIN_WORDS = 5
_PROSE = ("body", "list_item", "table")


@dataclass(frozen=True)
class Passage:
    above: tuple[str, ...]  # the document's title and the nearest heading
    sentences: tuple[str, ...]


def is_prose(sentence: Sentence) -> bool:
    return sentence.role in _PROSE and len(sentence.text.split(None, _MIN_WORDS)) >= _MIN_WORDS


def passages_of(annotation: Annotation, usable: Callable[[str], bool]) -> Iterator[Passage]:
    sections: list[tuple[str, dict[str, None]]] = [("", {})]
    for sentence in annotation.sentences:
        if sentence.role == "heading":
            sections.append((sentence.text, {}))
        elif is_prose(sentence) and usable(sentence.text):
            sections[-1][1][sentence.text] = None
    for heading, texts in sections:
        if not texts:
            continue
        above = tuple(t for t in dict.fromkeys((annotation.title, heading)) if t and usable(t))
        yield from (Passage(above, tuple(part)) for part in even_parts(texts, PASSAGE_WORDS))


def even_parts(texts: Collection[str], words: int) -> Iterator[list[str]]:
    """Runs of equal length, as near to `words` as can be."""
    *starts, total = accumulate((len(text.split()) or 1 for text in texts), initial=0)
    count = max(1, round(total / words))
    parts = (start * count // total for start in starts)
    for _, run in groupby(zip(parts, texts, strict=True), lambda placed: placed[0]):
        yield [text for _, text in run]


def as_text(parts: Iterable[str]) -> str:
    """Titles, headings and sentences as running text."""
    return " ".join(part if part.endswith((".", "!", "?", ":")) else f"{part}." for part in parts)
