"""Titles that stand in boxes, as the findings of an audit report do, above their fields."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from outlinevec.document import Cell
from outlinevec.reading.pdf import fields
from outlinevec.reading.pdf.contents import title_key
from outlinevec.reading.pdf.markers import BULLET, CAPTION, LABEL
from outlinevec.reading.pdf.page import (
    LARGER,
    Column,
    Font,
    Line,
    Page,
    Paragraph,
    Region,
    Table,
    main_font,
    share,
)
from outlinevec.reading.pdf.tables import with_header

Row = list[tuple[Cell, list[Line]]]

TITLE_KEY = re.compile(r"(?:finding|issue|vulnerability|title)(?: title| name)?:?", re.IGNORECASE)
MAX_WORDS, MAX_LINES = 40, 4
# How far a box's upper edge may be above its title's type, in ems.
PADDING = 2.0


class _Title(NamedTuple):
    """A row that may be a title. `rest` is its other cells, such as a badge that says "High"."""

    row: int
    lines: list[Line]
    rest: Row


def lift_titles(regions: Sequence[Region], names: Iterable[str], body: Font) -> list[Region]:
    """Take title rows out of their tables. `names` are those of the bookmarks and the contents."""
    printed = (line for region in regions if isinstance(region, Column) for line in region.lines)
    # A table may repeat the title of the section that it stands in.
    listed = set(map(title_key, names)) - {title_key(line.text) for line in printed} - {""}
    tables = {at: _rows(region) for at, region in enumerate(regions) if isinstance(region, Table)}
    candidates = {at: list(_candidates(rows, body)) for at, rows in tables.items()}
    forms = Counter(_form(below) for found in candidates.values() for _, below in found)
    lifted: list[Region] = []
    for at, region in enumerate(regions):
        titles = [
            title
            for title, below in candidates.get(at, ())
            if _heads_fields(title.lines, below, forms, body)
            or (title.rest and fields.field_names(below))
            or (title_key(_text(title.lines)) in listed and _is_whole_box(title, below))
        ]
        # Under a row of column heads, a row across the table only groups the rows that follow.
        if titles and (titles[0].row == 0 or not any(cell.header for cell, _ in tables[at][0])):
            lifted += _cut(tables[at], titles)
        else:
            lifted.append(region)
    return lifted


def mark_boxed(paragraphs: Sequence[Paragraph], pages: Sequence[Page], body: Font) -> None:
    """Find the titles that are in no grid: those on a shaded bar, or in a box of one column."""
    candidates = []
    for at, paragraph in enumerate(paragraphs):
        lines = paragraph.lines
        if paragraph.role != "body" or paragraph.boxed or not _may_be_title(lines, body):
            continue
        # In small type and with no box, a number is all that tells a title from its sub-sections.
        numbered = fields.TAG.match(paragraph.text) and _is_emphasised(lines, body)
        if _is_in_box(lines[0], pages[paragraph.page - 1]) or (
            numbered and lines[0].font.size < LARGER * body.size
        ):
            candidates.append((paragraph, _rows_after(paragraphs[at + 1 : at + 16])))
    forms = Counter(_form(below) for _, below in candidates)
    counts = Counter(paragraph.text for paragraph, _ in candidates)
    for paragraph, below in candidates:
        opens = fields.field_names(below[:1]) or (below and len(below[0]) > 1)
        if opens and counts[paragraph.text] <= 2:
            paragraph.boxed = _heads_fields(paragraph.lines, below, forms, body)


def _heads_fields(
    lines: list[Line], below: fields.Rows, forms: Counter[frozenset[str]], body: Font
) -> bool:
    """A grade is proof enough. Other fields need a number, or other boxes with the same ones."""
    if fields.is_rated(below):
        return True
    tagged, form = bool(fields.TAG.match(_text(lines))), _form(below)
    recurring = len(form) >= 2 and forms[form] >= 2
    if len(fields.field_names(below)) >= 2:
        return tagged or (recurring and _is_emphasised(lines, body))
    return tagged and recurring


def _form(below: fields.Rows) -> frozenset[str]:
    return fields.field_names(below) or fields.key_names(below)


def _is_whole_box(title: _Title, below: fields.Rows) -> bool:
    """The contents also name the rows of a summary, which have an id or a grade beside them."""
    beside = len({line.baseline for line in title.lines}) < len(title.lines)
    return title.row == 0 and bool(below) and not title.rest and not beside


def _text(lines: Iterable[Line]) -> str:
    return " ".join(" ".join(line.text for line in lines).split())


def _rows(table: Table) -> list[Row]:
    return [list(row) for _, row in groupby(table.cells, lambda entry: entry[0].row)]


def _texts(rows: Iterable[Row]) -> list[list[str]]:
    return [[_text(lines) for _, lines in row] for row in rows]


def _is_emphasised(lines: list[Line], body: Font) -> bool:
    spans = [span for line in lines for span in line.spans]
    font = main_font(spans)
    return share(spans, "bold") > 0.6 or font.size > 1.04 * body.size or font.colour != body.colour


def _may_be_title(lines: list[Line], body: Font) -> bool:
    text = _text(lines)
    if len(lines) > MAX_LINES + 1 or len(text.split()) > MAX_WORDS or text.endswith(":"):
        return False
    if (
        "://" in text
        or CAPTION.match(text)
        or LABEL.match(text)
        or BULLET.match(text)
        or fields.RATING.match(text)
    ):
        return False
    if tag := fields.TAG.match(text):
        return any(map(str.isalpha, text[tag.end() :]))
    is_field = fields.FIELD.match(text) and share(lines[0].spans, "bold") < 0.9
    return not is_field and _is_emphasised(lines, body)


def _candidates(rows: list[Row], body: Font) -> Iterator[tuple[_Title, fields.Rows]]:
    """Each row that is set like a title, and the rows from there to the next."""
    found = (_title(rows, at) for at in range(len(rows)))
    titles = [title for title in found if title and _may_be_title(title.lines, body)]
    # A subtitle, or a bold field across the table, belongs to the title above it.
    taken = {title.row for title in titles}
    titles = [t for t in titles if t.row - 1 not in taken or fields.TAG.match(_text(t.lines))]
    for at, title in enumerate(titles):
        end = titles[at + 1].row if at + 1 < len(titles) else len(rows)
        yield title, _texts(rows[title.row + 1 : end])


def _title(rows: list[Row], at: int) -> _Title | None:
    row, rest = list(rows[at]), []
    if len(row) > 1 and (
        fields.GRADE.fullmatch(badge := _text(row[-1][1])) or fields.RATING.match(badge)
    ):
        rest.append(row.pop())
    elif len(row) > 1 and at == 0 and fields.GRADE.fullmatch(_text(row[0][1])):
        rest.append(row.pop(0))
    lines = [line for _, cell_lines in row for line in cell_lines]
    first = _text(row[0][1])
    if len(row) == 2 and at == 0 and TITLE_KEY.fullmatch(first):
        return _Title(at, row[1][1], rest)
    if len(row) == 2 and fields.TAG.fullmatch(first):
        return _Title(at, lines, rest)
    # Further down, one word across the table names a part of the finding, such as "Impact".
    if at > 0 and " " not in first:
        return None
    # "Attack complexity" beside "Low" is a field, and no title with its badge.
    is_field = rest and not fields.TAG.match(first) and (at > 0 or len(first.split()) < 3)
    return _Title(at, lines, rest) if len(row) == 1 and not is_field else None


def _cut(rows: list[Row], titles: list[_Title]) -> Iterator[Region]:
    if titles[0].row:
        yield Table([entry for row in rows[: titles[0].row] for entry in row])
    for title, end in zip(titles, [*(t.row for t in titles[1:]), len(rows)], strict=True):
        yield Column(title.lines, boxed=True)
        below = rows[title.row + 1 : end]
        cells = [(replace(cell, header=False), lines) for row in below for cell, lines in row]
        if below and len(below[0]) > 1:
            cells = with_header(cells, ruled=len(below[0]) > 2).cells
        cells = [(replace(cell, header=False), lines) for cell, lines in title.rest] + cells
        if cells:
            yield Table(cells)


def _is_in_box(line: Line, page: Page) -> bool:
    return any(
        line.top - PADDING * line.font.size < edge.at < line.top + 1
        and edge.start - 1 < line.left
        and line.right < edge.end + 1
        for edge in page.horizontal + page.panel_tops
    )


def _rows_after(paragraphs: Sequence[Paragraph]) -> list[list[str]]:
    rows: dict[object, list[str]] = defaultdict(list)
    for paragraph in paragraphs:
        if cell := paragraph.cell:
            rows[cell.table_id, cell.row].append(paragraph.text)
        elif paragraph.boxed:
            break
        else:
            rows.update((line, line.text.strip().split("\t")) for line in paragraph.lines)
    return list(rows.values())
