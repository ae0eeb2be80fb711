"""Cuts a document into the passages that a search returns. Every sentence is in just one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from outlinevec.corpus.passages import _even_parts, as_text
from outlinevec.index.settings import Stored

WORDS = 200
_ABOVE = ("title", "heading")


@dataclass(frozen=True)
class Span:
    """`text` is what the model and BM25 read. A passage's has its title and headings."""

    rows: int  # of the table of sentences
    text: str


def spans(stored: Stored, sentences: Iterable[tuple[str, str]]) -> list[Span]:
    """A document's rows of that unit, from the roles and texts of its sentences."""
    if stored == "sentence":
        return [Span(1, text) for _, text in sentences]
    return list(_cut(list(sentences)))


def _cut(sentences: Sequence[tuple[str, str]]) -> Iterator[Span]:
    """A section, with the headings that open it, in equal parts as near to WORDS as can be."""
    title = next((text for role, text in sentences[:1] if role == "title"), "")
    sections: list[tuple[list[str], list[str]]] = []
    for role, text in sentences:
        if not sections or (role in _ABOVE and sections[-1][1]):
            sections.append(([], []))
        sections[-1][role not in _ABOVE].append(text)
    for headings, texts in sections:
        above, before = [title, *headings[-2:]], len(headings)
        for part in _even_parts(texts):
            yield Span(before + len(part), under(above, part))
            before = 0
        if not texts:
            yield Span(before, under(above, []))


def under(above: Sequence[str], texts: Sequence[str]) -> str:
    return " ".join(filter(None, [as_text(filter(None, dict.fromkeys(above))), *texts]))


def opening(roles: Sequence[str]) -> int:
    """How many headings come before a passage's own text; none, if it has no other."""
    return next((place for place, role in enumerate(roles) if role not in _ABOVE), 0)


def as_lines(sentences: Sequence[tuple[str, str]]) -> str:
    """From roles and texts. Prose runs on; list items, cells and listings have a line each."""
    runs = groupby(sentences, lambda sentence: sentence[0] == "body")
    return "\n".join((" " if prose else "\n").join(t for _, t in run) for prose, run in runs)
