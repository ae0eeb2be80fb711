"""Printed tables of contents: lines that end in leaders and a page number, or that are links."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from outlinevec.reading.pdf.markers import CAPTION, SECTION_NUMBER, section_depth
from outlinevec.reading.pdf.page import Column, Destination, Line, Region, comparable

CUE = re.compile(
    r"(?:tableof)?contents?|index|inhalt(?:sverzeichnis)?|sommaire|tabledesmatières|[ií]ndice"
)
PAGE_NUMBER = re.compile(r"(?:[A-Z]{1,2}-)?(\d{1,4})$|(?<![^\W\d])[ivx]{1,5}$")
LEADER_CHARACTERS = " \t.·…_-"
# An entry may wrap, so this many lines that are not entries may stand between two that are.
LONGEST_WRAP = 2


class Entry(NamedTuple):
    """`level` is 0 where neither numbering nor indents give one."""

    text: str
    level: int
    page: int | None
    destination: Destination | None


class _Row(NamedTuple):
    position: int
    text: str
    page: int | None
    led: bool


def take_contents(regions: Sequence[Region]) -> list[Entry]:
    """Remove the tables of contents and of figures from the columns, and return the former."""
    columns = [region for region in regions if isinstance(region, Column)]
    lines = [line for column in columns for line in column.lines]
    margins: dict[Line, float] = {}
    for column in columns:
        margin = min((line.left for line in column.lines), default=0.0)
        margins.update(dict.fromkeys(column.lines, margin if column.beside else 0.0))
    printed = Counter(title_key(line.text) for line in lines)
    runs: list[list[_Row]] = []
    for position, line in enumerate(lines):
        if row := _row(position, line):
            if runs and position - runs[-1][-1].position <= LONGEST_WRAP + 1:
                runs[-1].append(row)
            else:
                runs.append([row])
    entries: list[Entry] = []
    taken: set[Line] = set()
    for run in runs:
        before = lines[max(0, run[0].position - 2) : run[0].position]
        cued = any(CUE.fullmatch(comparable(line.text)) for line in before)
        recurring = sum(printed[title_key(row.text)] > (row.page is None) for row in run)
        led = sum(row.led for row in run)
        if (len(run) >= 2 and cued) or (len(run) >= 3 and max(led, recurring) > len(run) / 2):
            found = _entries(run, lines, margins, taken)
            pages = [row.page for row in run if row.page]
            if sum(after < before for before, after in pairwise(pages)) > max(1, len(pages) / 8):
                continue  # an alphabetical index, which names no sections
            if cued or recurring or entries:
                entries += found
            else:
                # Leaders also set out price lists and settings, which are body text.
                taken -= set(lines[run[0].position : run[-1].position + 1])
    for column in columns:
        column.lines = [line for line in column.lines if line not in taken]
    return entries


def title_key(text: str) -> str:
    """A title as it is compared between the contents, the bookmarks and the text."""
    number = SECTION_NUMBER.match(text)
    return comparable(text[number.end() :] if number else text)


def _row(position: int, line: Line) -> _Row | None:
    text = line.text.strip()
    if number := PAGE_NUMBER.search(text, max(0, len(text) - 8)):
        title = text[: number.start()].rstrip(LEADER_CHARACTERS)
        leaders = text[len(title) : number.start()]
        led = len(leaders.replace(" ", "")) >= 3 or "…" in leaders
        linked = _destination(line) and leaders
        if any(map(str.isalpha, title)) and (led or "\t" in leaders or linked or leaders == ". "):
            return _Row(position, title, int(number[1]) if number[1] else None, led)
    if all(isinstance(span.link, Destination) for span in line.spans if span.text.strip()):
        return _Row(position, text, None, False)
    return None


def _destination(line: Line) -> Destination | None:
    return next((span.link for span in line.spans if isinstance(span.link, Destination)), None)


def _entries(
    run: list[_Row], lines: list[Line], margins: dict[Line, float], taken: set[Line]
) -> list[Entry]:
    found: list[tuple[str, _Row, Line]] = []
    previous = run[0].position - 1
    for row in run:
        line = lines[row.position]
        wrapped = [
            above
            for above in lines[previous + 1 : row.position]
            if above.font[:2] == line.spans[0].font[:2] and above.ems > 0.5 * line.ems
        ]
        taken.update([*wrapped, line])
        previous = row.position
        first = wrapped[0] if wrapped else line
        text = " ".join(" ".join([*(above.text for above in wrapped), row.text]).split())
        unpaged = found and found[-1][1].text == found[-1][2].text.strip()
        if unpaged and _destination(found[-1][2]) == _destination(line):
            start, _, first = found.pop()
            text = f"{start} {text}"
        found.append((text, row, first))
    found = [item for item in found if not CAPTION.match(item[0])]
    indents: list[float] = []
    for left in sorted(line.left - margins[line] for _, _, line in found):
        if not indents or left - indents[-1] > 4:
            indents.append(left)
    steps = [bisect(indents, line.left - margins[line]) for _, _, line in found]
    # Centred or right-aligned labels are indented too, but not one step at a time.
    leaps = sum(after > before + 1 for before, after in pairwise([0, *steps]))
    nested = len(indents) <= 6 and leaps <= len(steps) / 30
    entries = []
    for (text, row, _), step in zip(found, steps, strict=True):
        level = depth if (depth := section_depth(text)) > 1 else step * nested
        entries.append(Entry(text, level, row.page, _destination(lines[row.position])))
    return entries
