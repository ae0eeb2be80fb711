"""A part's paragraphs in reading order, out of its tables, text boxes and content controls."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count

from outlinevec.document import Cell
from outlinevec.reading.docx.inline import InlineReader, is_placeholder
from outlinevec.reading.docx.styles import Format, StyleSheet, W, child, integer, is_on, value
from outlinevec.reading.package import COMPATIBILITY, Node, Relationship, chosen_content
from outlinevec.reading.runs import Run

FIRST_ROW = 0x0020


@dataclass(slots=True)
class Paragraph:
    """`page` counts only the author's own breaks. `listed` is true in a contents field."""

    runs: list[Run]
    format: Format
    anchors: list[str]
    cell: Cell | None
    listed: bool
    page: int

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)


class Story:
    """`sections` holds each section's properties and its last page."""

    def __init__(
        self, root: Node, sheet: StyleSheet, relationships: Mapping[str, Relationship]
    ) -> None:
        self.paragraphs: list[Paragraph] = []
        self.sections: list[tuple[Node, int]] = []
        self._sheet = sheet
        self._inline = InlineReader(sheet, relationships)
        self._tables = count(1)
        self._anchors: list[str] = []
        self._merging: list[Run] = []
        self._page = 1
        self._read(root, None)

    def _read(self, container: Node, cell: Cell | None) -> None:
        for node in _unwrapped(container, "p", "tbl", "bookmarkStart", "sectPr"):
            if node.tag == f"{W}p":
                self._paragraph(node, cell)
            elif node.tag == f"{W}tbl":
                self._table(node, cell)
            elif node.tag == f"{W}sectPr":
                self.sections.append((node, self._page))
            else:
                self._anchors.append(node.get(f"{W}name", ""))

    def _paragraph(self, node: Node, cell: Cell | None) -> None:
        properties = child(node, "pPr")
        paragraph_format = self._sheet.paragraph(properties)
        content = self._inline.read(node, paragraph_format.style)
        self._anchors += content.anchors
        runs, self._merging = self._merging + content.runs, []
        following = node.getnext()
        if child(properties, "rPr/del") is not None and getattr(following, "tag", "") == node.tag:
            # The paragraph mark is a tracked deletion, so the text runs on into the next.
            self._merging = runs
        elif runs or self.paragraphs:
            anchors: list[str] = []
            if any(run.text.strip() for run in runs):
                anchors, self._anchors = self._anchors, []
            self.paragraphs.append(
                Paragraph(runs, paragraph_format, anchors, cell, content.listed, self._page)
            )
        for box in content.boxes:
            self._read(box, cell)
        self._page += content.page_breaks
        if (section := child(properties, "sectPr")) is not None:
            self.sections.append((section, self._page))
            self._page += 1

    def _table(self, table: Node, outer: Cell | None) -> None:
        rows = [row for row in _unwrapped(table, "tr") if child(row, "trPr/del") is None]
        cells = _place_cells(rows, next(self._tables), _has_header_row(table))
        # A table of one column is a frame round ordinary text.
        filled = (cell for cell, nodes in cells if nodes[0].find(f".//{W}t") is not None)
        framing = len({cell.column for cell in filled}) < 2
        for cell, nodes in cells:
            for node in nodes:
                self._read(node, outer if framing else cell)


def _unwrapped(nodes: Iterable[Node], *names: str) -> Iterator[Node]:
    """The children with these names, looking through content controls and other wrappers."""
    tags = [W + name for name in names]
    for node in nodes:
        if node.tag in tags:
            yield node
        elif node.tag == f"{COMPATIBILITY}AlternateContent":
            yield from _unwrapped(chosen_content(node), *names)
        elif node.tag not in (f"{W}del", f"{W}moveFrom") and not is_placeholder(node):
            yield from _unwrapped(node, *names)


def _has_header_row(table: Node) -> bool:
    """Word ticks "Header Row" on every new table, so that counts only under a designed style."""
    style = value(table, "tblPr/tblStyle") or ""
    look = value(table, "tblPr/tblLook") or "0"
    ticked = value(table, "tblPr/tblLook", "firstRow") in ("1", "true") or (
        all(digit in "0123456789abcdefABCDEF" for digit in look) and int(look, 16) & FIRST_ROW
    )
    return bool(ticked) and any(design in style for design in ("Accent", "Light", "Medium"))


def _place_cells(rows: list[Node], table_id: int, styled: bool) -> list[tuple[Cell, list[Node]]]:
    """Each cell with its spans resolved, and the XML cells that were merged into it."""
    cells: list[tuple[Cell, list[Node]]] = []
    above: dict[int, int] = {}
    for number, row in enumerate(rows):
        header = is_on(child(row, "trPr"), "tblHeader") or (styled and number == 0)
        column = integer(value(row, "trPr/gridBefore"))
        for node in _unwrapped(row, "tc"):
            width = max(1, integer(value(node, "tcPr/gridSpan")))
            if _continues(node, "vMerge") and column in above:
                cell, nodes = cells[above[column]]
                nodes.append(node)
                cells[above[column]] = replace(cell, row_span=number - cell.row + 1), nodes
            elif _continues(node, "hMerge") and cells:
                cell, nodes = cells[-1]
                nodes.append(node)
                cells[-1] = replace(cell, column_span=cell.column_span + width), nodes
            else:
                above[column] = len(cells)
                cells.append((Cell(table_id, number, column, header, 1, width), [node]))
            column += width
    return cells


def _continues(cell: Node, merge: str) -> bool:
    node = child(cell, f"tcPr/{merge}")
    return node is not None and node.get(f"{W}val") != "restart"
