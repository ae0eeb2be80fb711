"""Cuts a document into the passages that a search returns. Every sentence is in just one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby

from outlinevec.corpus.passages import as_text
from outlinevec.structure.files import AnnotatedSentence

WORDS = 200
_ABOVE = ("title", "heading")


@dataclass(frozen=True)
class Span:
    """`text` is what the model and BM25 read: the passage under its title and heading."""

    rows: int
    text: str


def cut(sentences: Sequence[AnnotatedSentence]) -> Iterator[Span]:
    """A section, with the headings that open it, in equal parts as near to WORDS as can be."""
    title = next((s.text for s in sentences[:1] if s.role == "title"), "")
    sections: list[tuple[list[str], list[str]]] = []
    for sentence in sentences:
        if not sections or (sentence.role in _ABOVE and sections[-1][1]):
            sections.append(([], []))
        sections[-1][sentence.role not in _ABOVE].append(sentence.text)
    for headings, texts in sections:
        above = [title, *headings[-2:]]
        *starts, total = accumulate((len(text.split()) or 1 for text in texts), initial=0)
        count, before = max(1, round(total / WORDS)), len(headings)
        parts = (start * count // total for start in starts)
        for _, run in groupby(zip(parts, texts, strict=True), lambda placed: placed[0]):
            part = [text for _, text in run]
            yield Span(before + len(part), under(above, part))
            before = 0
        if not texts:
            yield Span(before, under(above, []))


def under(above: Sequence[str], texts: Sequence[str]) -> str:
    return " ".join(filter(None, [as_text(filter(None, dict.fromkeys(above))), *texts]))


def opening(roles: Sequence[str]) -> int:
    """How many headings come before a passage's own text; none, if it has no other."""
    return next((place for place, role in enumerate(roles) if role not in _ABOVE), 0)


def shown(sentences: Sequence[tuple[str, str]]) -> str:
    """From roles and texts. Prose runs on; list items, cells and listings have a line each."""
    runs = groupby(sentences, lambda sentence: sentence[0] == "body")
    return "\n".join((" " if prose else "\n").join(t for _, t in run) for prose, run in runs)
