"""Footnotes: small type under a column, opened by a mark that is raised in the text above."""

import re
from collections import defaultdict
from collections.abc import Sequence

from outlinevec.reading.pdf.exponents import ANY_BASE, USUAL_BASE, write_exponents
from outlinevec.reading.pdf.markers import SENTENCE_END
from outlinevec.reading.pdf.page import Column, Font, Line, Paragraph, Region, Span, drop_prefix

MARK = r"\d{1,3}|[*†‡§]{1,3}"
NOTE_START = re.compile(rf"\[?({MARK})(?!\d)[.)\]]?\s*")
MARKS = re.compile(rf"\[?(?:{MARK}|[a-z])(?:[,–-] ?(?:{MARK}))*\]?")
SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
SUPERSCRIPT_RUN = re.compile("([⁰¹²³⁴⁵⁶⁷⁸⁹]+)")
# A raised number after one of these is a citation. After a digit or a unit it is an exponent.
CITING = re.compile(r"(?:[^\W\d]{3}|[.,;:!?”’\"])[)\]]?\s?$")
NOTES_HEADING = re.compile(r"(?:end|foot)?notes|references|sources|bibliography|citations", re.I)


def take_footnotes(pages: Sequence[Sequence[Region]], body: Font) -> list[Paragraph]:
    """Remove each page's notes from its columns, and turn their marks into links."""
    notes: list[Paragraph] = []
    for regions in pages:
        lines = [line for region in regions for line in region.lines]
        for line in lines:
            line.spans = [part for span in line.spans for part in _split_superscripts(span)]
            write_exponents(line)
        cited = {label for line in lines for span in _marks(line) for label in _labels(span)}
        anchors: dict[str, str] = {}
        for column in regions:
            if cited and isinstance(column, Column):
                _take_notes(column, cited, body, notes, anchors)
        for line in lines:
            _link_marks(line, anchors)
    return notes


def link_endnotes(paragraphs: Sequence[Paragraph]) -> None:
    """Take the remaining citation marks out of the text, linking those whose note is found."""
    anchors: dict[str, str] = {}
    cited: dict[str, int] = defaultdict(int)
    under_notes = False
    for paragraph in paragraphs:
        if paragraph.role == "heading":
            under_notes = bool(NOTES_HEADING.fullmatch(paragraph.text.lstrip("0123456789. ")))
        elif under_notes and (start := NOTE_START.match(paragraph.text)) and cited[start[1]]:
            anchors[start[1]] = f"endnote-{start[1]}"
            paragraph.anchors.append(anchors[start[1]])
            paragraph.role = "footnote"
            drop_prefix(paragraph.lines[0], start.end())
        for line in paragraph.lines:
            write_exponents(line, USUAL_BASE)
            for label in (label for span in _marks(line) for label in _labels(span)):
                cited[label] += 1
    for paragraph in paragraphs:
        for line in paragraph.lines:
            _link_marks(line, anchors)
            marks, before = _marks(line), ""
            for span in line.spans:
                if any(span is mark for mark in marks) and (
                    span.link or (CITING.search(before[-8:]) and not span.text.isalpha())
                ):
                    span.text = ""
                before += span.text
            write_exponents(line, ANY_BASE)


def _split_superscripts(span: Span) -> list[Span]:
    parts = SUPERSCRIPT_RUN.split(span.text)
    if len(parts) == 1:
        return [span]
    split = []
    for index, part in enumerate(parts):
        raised = index % 2 == 1 and (not parts[index - 1] or bool(CITING.search(parts[index - 1])))
        if part:
            text = part.translate(SUPERSCRIPTS) if raised else part
            split.append(Span(text, span.font, span.link, raised))
    return split


def _marks(line: Line) -> list[Span]:
    return [span for span in line.spans[1:] if span.raised and MARKS.fullmatch(span.text.strip())]


def _labels(span: Span) -> list[str]:
    return re.findall(rf"{MARK}|[a-z]", span.text)


def _opening(line: Line, cited: set[str]) -> tuple[str, int] | None:
    first = line.spans[0]
    if first.raised:
        return (first.text.strip(), len(first.text)) if first.text.strip() in cited else None
    start = NOTE_START.match(line.text)
    return (start[1], start.end()) if start and start[1] in cited else None


def _take_notes(
    column: Column, cited: set[str], body: Font, notes: list[Paragraph], anchors: dict[str, str]
) -> None:
    lines = column.lines
    small = len(lines)
    while small and (
        lines[small - 1].font.size < body.size - 0.4 or lines[small - 1].spans[0].raised
    ):
        small -= 1
    first = next((i for i in range(small, len(lines)) if _opening(lines[i], cited)), None)
    if first is None:
        return
    carried = lines[small:first]
    if (
        carried
        and notes
        and notes[-1].lines[-1].page == carried[0].page - 1
        and not SENTENCE_END.search(notes[-1].lines[-1].text)
        and carried[0].font.size == notes[-1].lines[-1].font.size
        and lines[first].top - carried[-1].bottom < carried[-1].font.size
    ):
        notes[-1].lines += carried
    else:
        small = first
    for line in lines[first:]:
        opening = _opening(line, cited)
        if opening and (opening[0] not in anchors or line is lines[first]):
            anchors[opening[0]] = f"note-{len(notes) + 1}"
            drop_prefix(line, opening[1])
            notes.append(Paragraph([line], role="footnote", anchors=[anchors[opening[0]]]))
        else:
            notes[-1].lines.append(line)
    column.lines = lines[:small]


def _link_marks(line: Line, anchors: dict[str, str]) -> None:
    spans: list[Span] = []
    for index, span in enumerate(line.spans):
        labels = (
            _labels(span) if index and span.raised and MARKS.fullmatch(span.text.strip()) else []
        )
        found = [Span("", span.font, f"#{anchors[label]}") for label in labels if label in anchors]
        spans += found or [span]
    line.spans = spans
