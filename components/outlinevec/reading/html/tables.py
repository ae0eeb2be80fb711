"""Tells tables of data from tables for layout, and places a data table's cells on a grid."""

from outlinevec.document import Cell
from outlinevec.reading.html.tree import Node, text_of

_MAX_SPAN = 1000
_LONGEST_UNHEADED_CELL = 1500


def place_cells(table: Node, table_id: int) -> dict[Node, Cell]:
    """Each cell's place, with spans resolved. A table used for layout has none."""
    rows = [(row, [cell for cell in row[:] if cell.tag in ("td", "th")]) for row in _rows(table)]
    if not _holds_data(table, [cells for _, cells in rows if cells]):
        return {}
    placed = {}
    busy_until: dict[int, int] = {}
    for number, (row, cells) in enumerate(rows):
        group = row.getparent()
        in_head = group is not None and group.tag == "thead"
        heads = in_head or (number == 0 and len(cells) > 1 and all(map(_is_bold, cells)))
        column = 0
        for cell in cells:
            while busy_until.get(column, 0) > number:
                column += 1
            width = height = 1
            if cell.keys():
                width, remaining = _span(cell.get("colspan")) or 1, len(rows) - number
                height = min(_span(cell.get("rowspan")) or remaining, remaining)
            placed[cell] = Cell(table_id, number, column, heads or cell.tag == "th", height, width)
            if height > 1:
                busy_until.update(dict.fromkeys(range(column, column + width), number + height))
            column += width
    return placed


def _rows(parent: Node) -> list[Node]:
    rows = []
    for child in parent:
        if child.tag == "tr":
            rows.append(child)
        elif child.tag != "table":
            rows += _rows(child)
    return rows


def _holds_data(table: Node, rows: list[list[Node]]) -> bool:
    if not rows or table.get("role") in {"presentation", "none"}:
        return False
    if table.find("thead") is not None or table.find("caption") is not None:
        return True
    if next(table.iter("h1"), None) is not None:
        return False
    if any(cell.tag == "th" for cells in rows for cell in cells):
        return True
    if max(map(len, rows)) == 1:
        return False
    if next(table.iterdescendants("table", "h2", "h3", "form", "nav"), None) is not None:
        return False
    if len(rows) == 1 and next(table.iter("p", "pre", "div", "ul", "br"), None) is not None:
        return False
    longest = max(len(text_of(cell)) for cells in rows for cell in cells)
    return len(rows) > 3 or longest < _LONGEST_UNHEADED_CELL


def _is_bold(cell: Node) -> bool:
    return text_of(cell) == " ".join(text_of(bold) for bold in cell.iter("b", "strong"))


def _span(value: str | None) -> int:
    if value is None:
        return 1
    value = value.strip()[:6]
    return min(int(value), _MAX_SPAN) if value.isdecimal() else 1
