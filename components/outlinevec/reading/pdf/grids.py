"""Tables drawn as a grid of ruled lines."""

from bisect import bisect
from collections import defaultdict

from outlinevec.document import Cell
from outlinevec.reading.pdf.markers import attach_markers
from outlinevec.reading.pdf.page import Line, Page, Rule, Table, whole_lines
from outlinevec.reading.pdf.tables import with_header

# The text between the edges numbered (top, left, bottom, right).
Boxes = dict[tuple[int, int, int, int], list[Line]]

TOUCH = 3.0
MAX_RULES = 600
# A cell that takes more of the page than this is a panel of the layout.
TALLEST_CELL = 0.45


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
    boxes: Boxes = defaultdict(list)
    for piece in page.pieces:
        x, y = (piece.left + piece.right) / 2, (piece.top + piece.bottom) / 2
        if xs[0] < x < xs[-1] and ys[0] < y < ys[-1]:
            top, bottom = _extent(ys, horizontal, y, x)
            left, right = _extent(xs, vertical, x, y)
            boxes[top, left, bottom, right].append(piece)
    _part_unruled(boxes, xs)
    rows, columns = sorted({box[0] for box in boxes}), sorted({box[1] for box in boxes})
    tallest = max((ys[box[2]] - ys[box[0]] for box in boxes), default=0.0)
    if len(columns) < 2 or len(boxes) <= len(rows):
        return None, set()
    if tallest > TALLEST_CELL * (page.bottom - page.top) and len(boxes) < 9:
        return None, set()
    if len(rows) < 2 and tallest > 0.2 * (page.bottom - page.top):
        return None, set()
    if len(rows) <= 3 and any(_holds_rows(boxes, top) for top in rows):
        return None, set()
    cells = []
    for (top, left, bottom, right), pieces in sorted(boxes.items()):
        row, column = rows.index(top), columns.index(left)
        row_span = bisect(rows, bottom - 1) - row
        column_span = bisect(columns, right - 1) - column
        cell = Cell(0, row, column, row_span=row_span, column_span=column_span)
        cells.append((cell, whole_lines(attach_markers(pieces))))
    return with_header(cells, ruled=len(columns) > 2), {
        piece for box in boxes.values() for piece in box
    }


def _part_unruled(boxes: Boxes, xs: list[float]) -> None:
    """A shaded header often has no rules between its cells, which still keep to the columns."""
    for (top, left, bottom, right), pieces in list(boxes.items()):
        places = [(bisect(xs, p.left + 1) - 1, bisect(xs, p.right - 1) - 1) for p in pieces]
        if len(set(places)) == right - left > 1 and all(first == last for first, last in places):
            del boxes[top, left, bottom, right]
            for (column, _), piece in zip(places, pieces, strict=True):
                boxes[top, column, bottom, column + 1].append(piece)


def _holds_rows(boxes: Boxes, top: int) -> bool:
    """Whether a row of the grid is several rows of text with no rules between them."""
    cells = [pieces for box, pieces in sorted(boxes.items()) if box[0] == top]
    heights = [{round(piece.baseline) for piece in pieces} for pieces in cells]
    return (
        len(cells) > 1
        and len(heights[0]) >= 3
        and heights[0] == heights[1]
        and all(len(piece.text.split()) <= 3 for piece in cells[0])
    )
