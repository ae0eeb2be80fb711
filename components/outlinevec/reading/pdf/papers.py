"""The section heads of a paper, "II. BACKGROUND" and "A. Threat model", told from list items."""

import re
from collections.abc import Sequence
from itertools import pairwise

from outlinevec.reading.pdf.markers import ROMAN
from outlinevec.reading.pdf.page import Font, Paragraph, main_font, share
from outlinevec.reading.pdf.run_in import split_italic_lead

NUMERAL = re.compile(r"([IVX]{1,5})\.? (?=[^a-z])")
LETTER = re.compile(r"([A-Z])\. (?=\S)")
THIRD_LEVEL = re.compile(r"\d{1,2}\)\s+\S.*:\s*")
UNNUMBERED = re.compile(r"abstract|references|bibliography|acknowledge?ments?|appendi[xc]\b.*")
MAX_WORDS, MAX_LINES = 20, 3
PROSE_WORDS = 8


def mark_paper_heads(paragraphs: Sequence[Paragraph], body: Font) -> list[Paragraph]:
    """Give each head its `rank`: 1 for a numeral, 2 for a letter, 3 for a run-in "1) Cost:"."""
    short = {
        at: paragraph
        for at, paragraph in enumerate(paragraphs)
        if paragraph.role == "body" and not paragraph.boxed and _is_set_off(paragraph, body)
    }
    leading = [p for at, p in short.items() if _leads_to_prose(paragraphs, at, short, body)]
    numerals = _counting(leading, NUMERAL, [numeral.upper() for numeral in ROMAN])
    for paragraph in numerals:
        paragraph.rank = 1
    if not numerals:
        for paragraph in _counting(leading, LETTER, list("ABCDEFGHIJKLMNOPQRSTUVWXYZ")):
            paragraph.rank = 2
        return list(paragraphs)
    return _mark_between(paragraphs, set(short.values()), numerals[0])


def _mark_between(
    paragraphs: Sequence[Paragraph], short: set[Paragraph], first: Paragraph
) -> list[Paragraph]:
    """Under numerals the letters need only count up from A, and may head a table or a list."""
    marked: list[Paragraph] = []
    size = max(span.font.size for span in first.spans)
    expected = ""
    for paragraph in paragraphs:
        text = paragraph.text
        if paragraph in short and not paragraph.rank:
            letter = LETTER.match(text)
            if _style(paragraph) == _style(first) and UNNUMBERED.fullmatch(text.casefold()):
                paragraph.rank = 1
            elif letter and letter[1] == expected and main_font(paragraph.spans).size <= size + 1:
                if marked[-1].rank == 2:
                    # Two in a row, with no text of their own, are the items of a list.
                    marked[-1].rank, expected = 0, ""
                else:
                    paragraph.rank, expected = 2, chr(ord(expected) + 1)
        elif expected > "A" and (head := split_italic_lead(paragraph, THIRD_LEVEL)):
            head.rank = 3
            marked.append(head)
        if paragraph.rank == 1:
            expected = "A"
        marked.append(paragraph)
    return marked


def _is_set_off(paragraph: Paragraph, body: Font) -> bool:
    text = paragraph.text
    if len(paragraph.lines) > MAX_LINES or len(text.split()) > MAX_WORDS:
        return False
    if (text.endswith((".", ",", ";", ":")) and not text.isupper()) or sum(
        map(str.isalpha, text)
    ) < 3:
        return False
    font = main_font(paragraph.spans)
    centred = paragraph.lines[0].left - paragraph.margin > 5 * body.size
    return text.isupper() or centred or font[1:] != body[1:] or font.size > body.size + 0.5


def _style(paragraph: Paragraph) -> tuple[bool, bool, int]:
    """Small capitals mix two sizes, in shares that vary with the words: the larger is steady."""
    spans = paragraph.spans
    size = max(span.font.size for span in spans)
    return share(spans, "bold") > 0.5, share(spans, "italic") > 0.5, round(size)


def _leads_to_prose(
    paragraphs: Sequence[Paragraph], at: int, short: dict[int, Paragraph], body: Font
) -> bool:
    """The text under a head comes back to the margin. That under a list's item hangs."""
    head = paragraphs[at]
    if not NUMERAL.match(head.text) and not LETTER.match(head.text):
        return False
    for position, following in enumerate(paragraphs[at + 1 : at + 40], at + 1):
        if position in short:
            counted = NUMERAL.match(following.text) or LETTER.match(following.text)
            if counted and _style(following) == _style(head):
                return False
        elif following.role == "body" and len(following.text.split()) >= PROSE_WORDS:
            indent = min(line.left for line in following.lines) - following.margin
            slack = 0.65 if len(following.lines) > 1 else 1.6
            return indent < head.lines[0].left - head.margin + slack * body.size
    return False


def _counting(
    candidates: Sequence[Paragraph], pattern: re.Pattern[str], series: list[str]
) -> list[Paragraph]:
    """Those that count up with others set alike, from the start of the series or near it."""
    alike: dict[tuple[bool, bool, int], list[tuple[Paragraph, int]]] = {}
    for paragraph in candidates:
        if (match := pattern.match(paragraph.text)) and match[1] in series:
            alike.setdefault(_style(paragraph), []).append((paragraph, series.index(match[1])))
    return [
        paragraph
        for group in alike.values()
        if any(one < 3 and other == one + 1 for (_, one), (_, other) in pairwise(group))
        for paragraph, _ in group
    ]
