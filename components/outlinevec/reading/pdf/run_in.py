"""Headings that open a paragraph's first line instead of standing above it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile

from outlinevec.reading.pdf.contents import title_key
from outlinevec.reading.pdf.markers import list_marker, section_depth
from outlinevec.reading.pdf.page import Paragraph, main_font


def split_run_in_headings(
    paragraphs: Sequence[Paragraph], titles: Iterable[str]
) -> list[Paragraph]:
    """Make a paragraph of a bold opening that is numbered, listed, or followed by a wide space.

    Any other bold opening is a label or emphasis, and stays where it is.
    """
    unplaced = set(map(title_key, titles)) - {title_key(p.text) for p in paragraphs}
    split: list[Paragraph] = []
    for paragraph in paragraphs:
        line = paragraph.lines[0]
        lead = list(takewhile(lambda span: span.font.bold or span.text.isspace(), line.spans))
        text, rest = "".join(span.text for span in lead), line.spans[len(lead) :]
        if paragraph.role == "body" and rest and rest[0].text[:1].isupper() and title_key(text):
            words = text.split()
            spaced = text.endswith("\t") and len(words) >= 3 and words[-1][-1] not in ".:"
            numbered = section_depth(text) > 1 and len(words) > 1
            if numbered or title_key(text) in unplaced or (spaced and not list_marker(line)):
                last = next(span for span in reversed(lead) if span.text.strip())
                last.text = last.text.rstrip().rstrip(".:")
                head = replace(line, spans=lead, font=main_font(lead))
                split.append(Paragraph([head], paragraph.margin))
                paragraph.lines[0] = replace(line, spans=rest, order=-line.order - 1)
        split.append(paragraph)
    return split
