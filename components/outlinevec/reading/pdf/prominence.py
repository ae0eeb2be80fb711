"""Whether a paragraph is set as a heading would be."""

import re

from outlinevec.reading.pdf.markers import LABEL, list_marker, section_depth
from outlinevec.reading.pdf.page import LARGER, Font, Paragraph, main_font, share

NOT_TITLE = re.compile(r"://|[©{}]|</|<[?!]|=[\"']|[0-9a-fA-F]{32}")
MAX_WORDS, MAX_LINES = 25, 3


def stands_out(paragraph: Paragraph, body: Font, most_lines: int = MAX_LINES) -> bool:
    text, spans = paragraph.text, paragraph.spans
    if len(paragraph.lines) > most_lines or len(text.split()) > MAX_WORDS or LABEL.match(text):
        return False
    marker = list_marker(paragraph.lines[0])
    if sum(map(str.isalpha, text)) < 2 or (marker and not marker.label) or NOT_TITLE.search(text):
        return False
    font = main_font(spans)
    smallest = min(span.font.size for span in spans if any(map(str.isalpha, span.text)))
    if font.size >= LARGER * body.size and (smallest > body.size or text.isupper()):
        return not text.endswith((".", ",", ";")) or (
            len(text.split()) <= 8 and not text[0].islower()
        )
    if font.size < 0.8 * body.size or text[0].islower() or text.endswith((".", ",", ";", ":")):
        return False
    if share(spans, "bold") > 0.9 and not body.bold:
        return True
    if len(paragraph.lines) > 1 or font.size < 0.9 * body.size or any(span.link for span in spans):
        return False
    # In body type, a heading needs two signs.
    signs = (
        section_depth(text) > 1,
        text.isupper() and sum(map(str.isalpha, text)) > 5,
        share(spans, "italic") > 0.9 and not body.italic,
        all(span.font.colour != body.colour for span in spans),
        all(span.font.family != body.family for span in spans) and not font.monospaced,
    )
    return sum(signs) >= 2 or (signs[1] and text.replace(" ", "").isalpha())
