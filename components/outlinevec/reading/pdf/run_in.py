"""Headings that open a paragraph's first line instead of standing above it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile

from outlinevec.reading.pdf.contents import title_key
from outlinevec.reading.pdf.markers import list_marker, section_depth
from outlinevec.reading.pdf.page import Paragraph, Span, main_font

THIRD_LEVEL = re.compile(r"\d{1,2}(?:\.\d{1,2}){2,}\.?\s+\S.*[.:]\s*")


def split_run_in_headings(
    paragraphs: Sequence[Paragraph], titles: Iterable[str]
) -> list[Paragraph]:
    """Make a paragraph of a bold opening that is numbered, listed, or followed by a wide space.

    An italic one must have a number such as 2.1.3. Any other opening is a label or emphasis.
    """
    unplaced = set(map(title_key, titles)) - {title_key(p.text) for p in paragraphs}
    split: list[Paragraph] = []
    for paragraph in paragraphs:
        line = paragraph.lines[0]
        lead = list(takewhile(lambda span: span.font.bold or span.text.isspace(), line.spans))
        text = "".join(span.text for span in lead)
        if _runs_in(paragraph, lead) and title_key(text):
            words = text.split()
            spaced = text.endswith("\t") and len(words) >= 3 and words[-1][-1] not in ".:"
            numbered = section_depth(text) > 1 and len(words) > 1
            if numbered or title_key(text) in unplaced or (spaced and not list_marker(line)):
                split.append(_split(paragraph, lead))
        elif head := split_italic_lead(paragraph, THIRD_LEVEL):
            split.append(head)
        split.append(paragraph)
    return split


def split_italic_lead(paragraph: Paragraph, pattern: re.Pattern[str]) -> Paragraph | None:
    """Take off an opening that is italic, but for its number, and fits the pattern."""
    lead = list(
        takewhile(
            lambda span: span.font.italic or not any(map(str.isalpha, span.text)),
            paragraph.lines[0].spans,
        )
    )
    if _runs_in(paragraph, lead) and pattern.fullmatch("".join(span.text for span in lead)):
        return _split(paragraph, lead)
    return None


def _runs_in(paragraph: Paragraph, lead: list[Span]) -> bool:
    rest = paragraph.lines[0].spans[len(lead) :]
    opens = bool(rest) and rest[0].text[:1].isupper()
    return opens and paragraph.role == "body" and not paragraph.boxed


def _split(paragraph: Paragraph, lead: list[Span]) -> Paragraph:
    line = paragraph.lines[0]
    last = next(span for span in reversed(lead) if span.text.strip())
    last.text = last.text.rstrip().rstrip(".:")
    paragraph.lines[0] = replace(line, spans=line.spans[len(lead) :], order=-line.order - 1)
    return Paragraph([replace(line, spans=lead, font=main_font(lead))], paragraph.margin)
