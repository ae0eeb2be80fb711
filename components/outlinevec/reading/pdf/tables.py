"""Tables: from a grid of ruled lines, or from text that keeps to columns."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from outlinevec.document import Cell
from outlinevec.reading.pdf.markers import attach_markers
from outlinevec.reading.pdf.page import Line, Page, Rule, Table, share, whole_lines

Interval = tuple[float, float]

TOUCH = 3.0
MAX_RULES = 600
# A cell that takes more of the page than this is a panel of the layout.
TALLEST_CELL = 0.45
LEADERS = re.compile(r"(?:\. ?){5}|…{2}")


def take_ruled_tables(page: Page) -> list[Table]:
    """Remove from the page the text that stands in grids, and return it as tables."""
    tables = []
    for horizontal, vertical in _grids(page):
        table, used = _fill(page, horizontal, vertical)
        if table:
            tables.append(table)
            page.pieces = [piece for piece in page.pieces if piece not in used]
    return tables


def _grids(page: Page) -> list[tuple[list[Rule], list[Rule]]]:
    if len(page.horizontal) + len(page.vertical) > MAX_RULES:
        return []
    grids: list[tuple[set[Rule], list[Rule]]] = []
    for upright in page.vertical:
        crossing = {
            rule
            for rule in page.horizontal
            if rule.start - TOUCH <= upright.at <= rule.end + TOUCH
            and upright.start - TOUCH <= rule.at <= upright.end + TOUCH
        }
        touched = [grid for grid in grids if grid[0] & crossing]
        grids = [grid for grid in grids if not grid[0] & crossing]
        uprights = [upright, *(rule for grid in touched for rule in grid[1])]
        grids.append((crossing.union(*(grid[0] for grid in touched)), uprights))
    return [(sorted(across), sorted(down)) for across, down in grids if len(across) >= 2]


def _edges(rules: list[Rule], others: list[Rule]) -> list[float]:
    """Where the rules stand, with the ends of the others for a table that has no outer border."""
    ends = min(rule.start for rule in others), max(rule.end for rule in others)
    edges: list[float] = []
    for at in sorted([*ends, *(rule.at for rule in rules)]):
        if not edges or at - edges[-1] > 2 * TOUCH:
            edges.append(at)
    return edges


def _extent(edges: list[float], rules: list[Rule], at: float, across: float) -> tuple[int, int]:
    """The first and last edge of the cell round a point: a merged cell lacks the rules between."""
    walls = [rule.at for rule in rules if rule.start <= across <= rule.end]
    before = max((wall for wall in walls if wall <= at), default=edges[0])
    after = min((wall for wall in walls if wall > at), default=edges[-1])
    first = bisect(edges, before) - 1
    return first, max(first + 1, bisect(edges, after) - 1)


def _fill(
    page: Page, horizontal: list[Rule], vertical: list[Rule]
) -> tuple[Table | None, set[Line]]:
    xs, ys = _edges(vertical, horizontal), _edges(horizontal, vertical)
    boxes: dict[tuple[int, int, int, int], list[Line]] = defaultdict(list)
    for piece in page.pieces:
        x, y = (piece.left + piece.right) / 2, (piece.top + piece.bottom) / 2
        if xs[0] < x < xs[-1] and ys[0] < y < ys[-1]:
            top, bottom = _extent(ys, horizontal, y, x)
            left, right = _extent(xs, vertical, x, y)
            boxes[top, left, bottom, right].append(piece)
    rows, columns = sorted({box[0] for box in boxes}), sorted({box[1] for box in boxes})
    tallest = max((ys[box[2]] - ys[box[0]] for box in boxes), default=0.0)
    if len(columns) < 2 or len(boxes) <= len(rows):
        return None, set()
    if tallest > TALLEST_CELL * (page.bottom - page.top) and len(boxes) < 9:
        return None, set()
    if len(rows) < 2 and tallest > 0.2 * (page.bottom - page.top):
        return None, set()
    cells = []
    for (top, left, bottom, right), pieces in sorted(boxes.items()):
        row, column = rows.index(top), columns.index(left)
        row_span = bisect(rows, bottom - 1) - row
        column_span = bisect(columns, right - 1) - column
        cell = Cell(0, row, column, row_span=row_span, column_span=column_span)
        cells.append((cell, whole_lines(attach_markers(pieces))))
    return _with_header(cells, ruled=True), {piece for box in boxes.values() for piece in box}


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
    size = bands[0][0].font.size
    columns = occupied(bands[0], 0.5 * size)
    count = 1
    for index, (above, band) in enumerate(pairwise(bands), start=2):
        gap = min(piece.top for piece in band) - max(piece.bottom for piece in above)
        own = occupied(band, 0.5 * size)
        bridges = any(sum(a < right and left < b for a, b in columns) > 1 for left, right in own)
        if bridges or gap > 3 * size or (len(own) == 1 and gap > 1.5 * size):
            break
        columns = fuse([*columns, *own], 0.5 * size)
        if len(own) > 1 or own[0][0] > columns[0][1] or (gap < 0.6 * size and count == index - 1):
            count = index
    pieces = [piece for band in bands[:count] for piece in band]
    columns = occupied(pieces, 0.5 * size)
    if len(columns) < 2 or all(piece.font.monospaced for piece in pieces):
        return None
    starts = [left for left, _ in columns]
    rows = _rows(bands[:count], starts)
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
    return _with_header(cells, ruled), count


def _rows(bands: Sequence[list[Line]], starts: list[float]) -> list[dict[int, list[Line]]]:
    """Cells are drawn row by row, so a row ends where the drawing goes back to the left."""
    by_place = [piece for band in bands for piece in sorted(band, key=lambda piece: piece.left)]
    rows: list[dict[int, list[Line]]] = []
    for pieces in (sorted(by_place, key=lambda piece: piece.order), by_place):
        rows, last = [], len(starts)
        for piece in pieces:
            column = bisect(starts, piece.left) - 1
            if not rows or (column < last and (column == 0 or 0 not in rows[-1])):
                rows.append(defaultdict(list))
            rows[-1][column].append(piece)
            last = column
        if len(rows) > 1 or sum(len(band) > 1 for band in bands) < 3:
            break
    return rows


def _is_contents(rows: list[dict[int, list[Line]]], pieces: list[Line]) -> bool:
    if any(LEADERS.search(piece.text) for piece in pieces):
        return True
    ends = [row[max(row)][-1].text.strip() for row in rows]
    numbers = [int(end) for end in ends if end.isdecimal() and len(end) < 5]
    paged = sum(bool(re.fullmatch(r"\d{1,4}|[ivx]{1,5}", end)) for end in ends)
    return paged == len(rows) and numbers == sorted(numbers) and max(map(len, rows)) <= 3


def _with_header(cells: list[tuple[Cell, list[Line]]], ruled: bool) -> Table:
    """The first row of several cells is a header if it is brief, and bold or ruled off."""
    head = min(cell.row for cell, _ in cells if cell.column > 0)
    top = [lines for cell, lines in cells if cell.row == head]
    texts = [" ".join(line.text for line in lines) for lines in top]
    bold = [share((s for line in lines for s in line.spans), "bold") > 0.8 for lines in top]
    brief = all(len(text.split()) <= 8 and not text.endswith((".", ":")) for text in texts)
    # A bold key beside a plain value is an ordinary row.
    keyed = bold[0] and not any(bold[1:])
    header = brief and cells[-1][0].row > head and (all(bold[1:]) or ruled) and not keyed
    return Table([(replace(c, header=header and c.row <= head), lines) for c, lines in cells])
