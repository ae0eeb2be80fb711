"""Tables told by text that keeps to columns, and the header row of any table."""

import math
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from outlinevec.document import Cell
from outlinevec.reading.pdf.fields import FIELD, is_rated
from outlinevec.reading.pdf.page import Destination, Line, Page, Table, share, whole_lines

Interval = tuple[float, float]
Row = dict[int, list[Line]]

LEADERS = re.compile(r"(?:\. ?){5}|…{2}")


def occupied(pieces: Iterable[Line], least_gap: float) -> list[Interval]:
    """The stretches of the page's width that the pieces cover."""
    return fuse([(piece.left, piece.right) for piece in pieces], least_gap)


def fuse(intervals: Iterable[Interval], least_gap: float) -> list[Interval]:
    fused: list[Interval] = []
    for left, right in sorted(intervals):
        if fused and left - fused[-1][1] < least_gap:
            fused[-1] = (fused[-1][0], max(fused[-1][1], right))
        else:
            fused.append((left, right))
    return fused


def aligned_table(bands: Sequence[list[Line]], page: Page) -> tuple[Table, int] | None:
    """The table without a grid that starts at the first band, and how many bands it takes."""
    size = min(piece.font.size for piece in bands[0])
    columns = occupied(bands[0], 0.5 * size)
    count = 1
    for index, (above, band) in enumerate(pairwise(bands), start=2):
        gap = min(piece.top for piece in band) - max(piece.bottom for piece in above)
        own = occupied(band, 0.5 * size)
        bridges = any(sum(a < right and left < b for a, b in columns) > 1 for left, right in own)
        at_margin = len(own) == 1 and own[0][0] < columns[0][1]
        if bridges or gap > (1.5 if at_margin else 3.5) * size:
            break
        columns = fuse([*columns, *own], 0.5 * size)
        if len(own) > 1 or own[0][0] > columns[0][1] or (gap < 0.6 * size and count == index - 1):
            count = index
    pieces = [piece for band in bands[:count] for piece in band]
    columns = occupied(pieces, 0.5 * size)
    if len(columns) < 2 or share((s for p in pieces for s in p.spans), "monospaced") > 0.95:
        return None
    starts = [left for left, _ in columns]
    rows = _rows(bands[:count], starts, size)
    if sum(len(row) > 1 for row in rows) < 2 or _is_contents(rows, pieces):
        return None
    cells = [
        (Cell(0, number, column), whole_lines(row[column]))
        for number, row in enumerate(rows)
        for column in sorted(row)
    ]
    head = max(piece.baseline for cell in rows[0].values() for piece in cell)
    below = min(piece.baseline for cell in rows[1].values() for piece in cell)
    ruled = any(
        head < rule.at < below and rule.start < columns[0][1] and rule.end > starts[-1]
        for rule in page.horizontal
    )
    return with_header(cells, ruled), count


def _rows(bands: Sequence[list[Line]], starts: list[float], size: float) -> list[Row]:
    """Rows by the order of drawing, else by the space between them, else by their first cells."""
    by_place = [piece for band in bands for piece in sorted(band, key=lambda piece: piece.left)]
    drawn = _by_returns(sorted(by_place, key=lambda piece: piece.order), starts)
    heights = [[piece.baseline for cell in row.values() for piece in cell] for row in drawn]
    if len(drawn) > 1 and all(max(above) < min(below) for above, below in pairwise(heights)):
        return drawn
    spaced: list[Row] = []
    bottom = -math.inf
    for band in bands:
        if min(piece.top for piece in band) - bottom > 0.8 * size:
            spaced.append(defaultdict(list))
        for piece in band:
            spaced[-1][bisect(starts, piece.left) - 1].append(piece)
        bottom = max(piece.bottom for piece in band)
    if len(spaced) > 1 or sum(len(band) > 1 for band in bands) < 3:
        return spaced
    rows: list[Row] = []
    for row in _by_returns(by_place, starts):
        column = max(row)
        above = rows[-1].get(column) if rows else None
        if above and above[-1].ems > 25 and row[column][0].text[:1].islower():
            for column, pieces in row.items():
                rows[-1][column] += pieces
        else:
            rows.append(row)
    return rows


def _by_returns(pieces: list[Line], starts: list[float]) -> list[Row]:
    """A row ends where the pieces go back to the left."""
    rows: list[Row] = []
    last = 0
    for piece in pieces:
        column = bisect(starts, piece.left) - 1
        if not rows or (column < last and (column == 0 or 0 not in rows[-1])):
            rows.append(defaultdict(list))
        rows[-1][column].append(piece)
        last = column
    return rows


def _is_contents(rows: list[Row], pieces: list[Line]) -> bool:
    if any(LEADERS.search(piece.text) for piece in pieces):
        return True
    if sum(isinstance(piece.spans[0].link, Destination) for piece in pieces) > 0.8 * len(pieces):
        return True
    ends = [row[max(row)][-1].text.strip() for row in rows]
    numbers = [int(end) for end in ends if end.isdecimal() and len(end) < 5]
    paged = sum(bool(re.fullmatch(r"\d{1,4}|[ivx]{1,5}", end)) for end in ends)
    return paged == len(rows) and numbers == sorted(numbers) and max(map(len, rows)) <= 3


def with_header(cells: list[tuple[Cell, list[Line]]], ruled: bool) -> Table:
    """The first row of several cells is a header if it is brief, and bold or ruled off."""
    head = min(cell.row for cell, _ in cells if cell.column > 0)
    top = [lines for cell, lines in cells if cell.row == head]
    texts = [" ".join(line.text for line in lines) for lines in top]
    bold = [share((s for line in lines for s in line.spans), "bold") > 0.8 for lines in top]
    brief = all(len(text.split()) <= 8 and not text.endswith((".", ":")) for text in texts)
    # A bold key beside a plain value is an ordinary row, and so is "Severity: High".
    keyed = bold[0] and not any(bold[1:])
    keyed = keyed or all(map(FIELD.match, texts)) or is_rated([texts])
    header = brief and cells[-1][0].row > head and (all(bold[1:]) or ruled) and not keyed
    return Table([(replace(c, header=header and c.row <= head), lines) for c, lines in cells])
