"""Plain text's pages: form feeds part them, and lines repeated at their edges are running text."""

import re
from collections import defaultdict
from typing import NamedTuple

from outlinevec import limits
from outlinevec.document import RunningText
from outlinevec.errors import UnreadableDocument

_EDGE_LINES = 2
_LONGEST_RUNNING_LINE = 160
_PAGE_NUMBER = re.compile(
    r"\[?\bpage \d+(?: ?(?:of|/) ?\d+)?\]?(?!\.)|^\W{0,3}\d{1,4}(?: ?(?:of|/) ?\d+)?\W{0,3}$", re.I
)
_BARE_NUMBER = re.compile(r"^\d{1,4}(?= )|(?<= )\d{1,4}$")


class Line(NamedTuple):
    """A line without the space around it. `page` is None in a file without form feeds."""

    text: str
    indent: int
    page: int | None


def split_lines(text: str) -> tuple[list[Line], tuple[RunningText, ...]]:
    """The lines of a text, and apart from them its headers and footers."""
    sheets = text.strip("\f\n").split("\f")
    if len(sheets) > limits.MAX_PAGES:
        raise UnreadableDocument("too large", f"more than {limits.MAX_PAGES} pages")
    if len(sheets) == 1:
        return _lines(sheets[0], None), ()
    pages = [_lines(sheet, number) for number, sheet in enumerate(sheets, 1)]
    places: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for number, page in enumerate(pages):
        for index in _edges(page):
            if len(page[index].text) <= _LONGEST_RUNNING_LINE:
                places[_without_number(page[index].text)].append((number, index))
    running = []
    for line, found in places.items():
        numbers = frozenset(number + 1 for number, _ in found)
        # Left and right pages may each have their own, and a title page none.
        repeats = len(numbers) >= max(2, len(pages) * 0.4)
        if repeats and _is_running([pages[number][index] for number, index in found]):
            for number, index in found:
                pages[number][index] = Line("", 0, number + 1)
            if any(character.isalpha() for character in line):
                running.append(RunningText(line, numbers))
    return _joined(pages), tuple(running)


def _lines(sheet: str, page: int | None) -> list[Line]:
    lines = (line.expandtabs(4).rstrip() for line in re.split("[\n\v\u2028\u2029\x85]", sheet))
    return [Line(line.lstrip(), len(line) - len(line.lstrip()), page) for line in lines]


def _edges(page: list[Line]) -> list[int]:
    filled = [index for index, line in enumerate(page) if any(map(str.isalnum, line.text))]
    return sorted({*filled[:_EDGE_LINES], *filled[-_EDGE_LINES:]})


def _without_number(line: str) -> str:
    line = " ".join(line.split())
    bare, found = _PAGE_NUMBER.subn("", line)
    return " ".join((bare if found else _BARE_NUMBER.sub("", line)).split()).strip(" |-–—·")


def _is_running(lines: list[Line]) -> bool:
    """A number that differs must be set apart, or "Chapter 1" and "Chapter 2" would be a header."""
    if len({" ".join(line.text.split()) for line in lines}) == 1:
        return True
    return all(
        _PAGE_NUMBER.search(line.text)
        or len(line.text.split()) > 2
        or re.search(r"  \d+$|^\d+  ", line.text)
        for line in lines
    )


def _joined(pages: list[list[Line]]) -> list[Line]:
    """One stream of lines, in which a sentence runs on over a page break."""
    joined: list[Line] = []
    for page in pages:
        filled = [index for index, line in enumerate(page) if line.text]
        if not filled:
            continue
        if joined and not page[filled[0]].text[0].islower():
            last = joined[-1].text
            if len(last) < 50 or not (last[-1].isalpha() or last[-1] == ","):
                joined.append(Line("", 0, None))
        joined += page[filled[0] : filled[-1] + 1]
    return joined
