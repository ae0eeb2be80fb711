"""Groups plain text's lines into paragraphs, each of the kind that its layout shows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from outlinevec.reading.contents import is_contents_caption, leader_entry
from outlinevec.reading.text.pages import Line

Kind = Literal["prose", "underlined", "item", "note", "code", "row", "rule", "contents"]

_RULE = re.compile(r"([=\-~*_#^+─═])(?: ?\1){2,}+")
_GRID_RULE = re.compile(r"[+|][-=+|: ]{3,}")
_ITEM = re.compile(
    r"([-*+•◦▪‣·●○■–—]|o(?=  )|\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})\)|(?:\d{1,3}|[a-z]|[ivx]{2,4})\."
    r"|\d{1,2}(?:\.\d{1,2}){1,2}\.?(?=\s+[^\Wa-z\d])|\d{1,2}(?=\s+[A-Z][^.]{0,60}$))\s+(?=\S)"
)
_NOTE = re.compile(r"\[\^?(\d{1,3}|\*+)\]:?\s+(?=\S)")
_CODE_SIGNS = re.compile(
    r"^(?:\$|#|>>>|PS\b.{0,60}>|[A-Z]:\\.{0,60}>) ?\S|[{};]$|\w\(| = | --?[a-z]"
)
_WIDEST_WRAP = 132


@dataclass(slots=True)
class Paragraph:
    """Lines that belong together. `label` is its bullet, number or underlining character."""

    kind: Kind
    lines: list[Line]
    label: str = ""

    @property
    def text(self) -> str:
        """The lines unwrapped. A hyphen at a line's end stays, as in "command-and-control"."""
        parts = []
        for line in self.lines:
            broken = line.text.endswith("-") and line.text[-2:-1].isalpha()
            parts.append(line.text if broken else f"{line.text} ")
        return " ".join("".join(parts).split())


def split_paragraphs(lines: Sequence[Line]) -> list[Paragraph]:
    """Paragraphs in reading order."""
    filled = [line for line in lines if line.text]
    if not filled:
        return []
    widths = sorted(line.indent + len(line.text) for line in filled)
    width = max(widths[len(widths) * 9 // 10], 40)
    margin = sorted(line.indent for line in filled)[len(filled) // 5]
    paragraphs: list[Paragraph] = []
    for is_filled, group in groupby(lines, key=lambda line: bool(line.text)):
        if is_filled:
            chunk = list(group)
            if _is_listing(chunk, margin):
                paragraphs.append(Paragraph("code", chunk))
            else:
                announced = bool(paragraphs) and _announces(paragraphs[-1])
                paragraphs += _split_chunk(chunk, width, announced)
    return paragraphs


def _announces(paragraph: Paragraph) -> bool:
    return paragraph.kind == "contents" or is_contents_caption(paragraph.lines[0].text)


def _is_listing(chunk: Sequence[Line], margin: int) -> bool:
    if all(line.text.startswith("$ ") for line in chunk):
        return True
    if min(line.indent for line in chunk) < margin + 2 or _ITEM.match(chunk[0].text):
        return False
    if re.search(r"[a-z)][.?]$", chunk[-1].text) and chunk[0].text[0].isupper():
        return False
    return sum(bool(_CODE_SIGNS.search(line.text)) for line in chunk) * 2 >= len(chunk)


def _split_chunk(chunk: Sequence[Line], width: int, announced: bool) -> Iterator[Paragraph]:
    current: Paragraph | None = None
    for index, line in enumerate(chunk):
        if _RULE.fullmatch(line.text):
            if current and _is_underlined(current, chunk[index - 1], line):
                yield Paragraph("underlined", [chunk[index - 1]], line.text[0])
                announced = is_contents_caption(chunk[index - 1].text)
            elif current:
                yield current
            current = None
            continue
        announced = _announces(current) if current else announced
        opened = _opened(line, announced)
        if current and _continues(current, chunk[index - 1], line, opened, width):
            current.lines.append(line)
            continue
        if current:
            yield current
        current = opened
    if current:
        yield current


def _is_underlined(paragraph: Paragraph, line: Line, rule: Line) -> bool:
    ends_sentence = line.text.endswith(".") and abs(len(line.text) - len(rule.text)) > 2
    return len(paragraph.lines) == 1 and len(line.text) <= 120 and not ends_sentence


def _opened(line: Line, announced: bool) -> Paragraph:
    """The paragraph that this line would open."""
    if leader_entry(line.text, announced):
        return Paragraph("contents", [line])
    if _GRID_RULE.fullmatch(line.text):
        return Paragraph("rule", [line])
    if line.text.startswith("|") and line.text.endswith("|") and line.text.count("|") > 2:
        return Paragraph("row", [line])
    if match := _NOTE.match(line.text):
        return Paragraph("note", [line._replace(text=line.text[match.end() :])], match[1])
    if match := _ITEM.match(line.text):
        return Paragraph("item", [line._replace(text=line.text[match.end() :])], match[1])
    return Paragraph("prose", [line])


def _continues(
    current: Paragraph, previous: Line, line: Line, opened: Paragraph, width: int
) -> bool:
    if {current.kind, opened.kind} & {"contents", "row", "rule"}:
        return False
    room = previous.indent + len(previous.text) + 1 + len(line.text.split(None, 1)[0])
    wrapped = width <= _WIDEST_WRAP and room > width * 0.85
    if opened.kind != "prose":
        # A number or a dash can begin a line by chance, in mid-sentence.
        first = opened.label in {"1", "1.", "1)", "a)", "a.", "(1)", "(a)", "-", "*", "•"}
        unfinished = wrapped and previous.text[-1] not in ".:!?"
        by_chance = unfinished and not first and line.indent <= previous.indent
        return current.kind == "prose" and by_chance
    if current.kind != "prose" and line.indent > current.lines[0].indent:
        return True
    if line.text[0].islower() and previous.text[-1] not in ".:!?" and " " in line.text:
        return True
    return previous.text.endswith(",") or (wrapped and line.indent <= previous.indent)
