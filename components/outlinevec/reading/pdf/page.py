"""What is printed on a page. Lengths are in points, and y grows down the page as it is read."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from outlinevec.document import Cell, ListItem, Role

# Type at least this many times the body's size stands out by its size alone.
LARGER = 1.08
# Holds the place of a glyph in a word whose font gives it no character.
NAMELESS = "\0"


class Font(NamedTuple):
    """`colour` is RGB, as it shows on white paper."""

    size: float
    bold: bool
    italic: bool
    monospaced: bool
    family: str
    colour: int

    @property
    def is_pale(self) -> bool:
        red, green, blue = self.colour.to_bytes(3)
        return 0.3 * red + 0.59 * green + 0.11 * blue > 150


class Destination(NamedTuple):
    """A place in the document. `y` is None for the page as a whole."""

    page: int
    y: float | None


class Bookmark(NamedTuple):
    text: str
    level: int
    destination: Destination | None


class Rule(NamedTuple):
    """A drawn line: horizontal at y = `at`, or vertical at x = `at`."""

    at: float
    start: float
    end: float


@dataclass(slots=True)
class Span:
    """Characters set alike. A footnote mark leaves a span with a link and no text."""

    text: str
    font: Font
    link: str | Destination | None = None
    raised: bool = False


def main_font(spans: Iterable[Span]) -> Font:
    counts: Counter[Font] = Counter()
    for span in spans:
        counts[span.font] += 0 if span.raised else len(span.text.strip())
    return max(counts, key=counts.__getitem__)


def share(spans: Iterable[Span], quality: str) -> float:
    """The part of the letters and digits whose font is "bold", "italic" or "monospaced"."""
    having = total = 0
    for span in spans:
        count = 0 if span.raised else sum(map(str.isalnum, span.text))
        total += count
        having += count * getattr(span.font, quality)
    return having / total if total else 0.0


@dataclass(slots=True, eq=False)
class Line:
    """Text on one baseline. A tab stands for a wide gap, and `order` is when it was drawn.

    `edge` is the right margin of its column, once that is known.
    """

    spans: list[Span]
    page: int
    order: int
    left: float
    right: float
    baseline: float
    font: Font
    edge: float = 0.0

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)

    @property
    def top(self) -> float:
        return self.baseline - 0.75 * self.font.size

    @property
    def bottom(self) -> float:
        return self.baseline + 0.15 * self.font.size

    @property
    def ems(self) -> float:
        return (self.right - self.left) / self.font.size


def join_line(pieces: Sequence[Line]) -> Line:
    """Make one line of the pieces of a baseline, given from left to right."""
    if len(pieces) == 1:
        return pieces[0]
    longest = max(pieces, key=lambda piece: piece.right - piece.left)
    size = longest.font.size
    spans: list[Span] = []
    right = pieces[0].left
    for piece in pieces:
        gap = piece.left - right
        if spans and abs(gap) > 0.15 * size:
            spans.append(Span("\t" if gap > 0.9 * size else " ", longest.font))
        raised = piece.font.size < 0.9 * size and piece.baseline < longest.baseline - 0.15 * size
        spans.extend(replace(span, raised=True) if raised else span for span in piece.spans)
        right = max(right, piece.right)
    order = min(piece.order for piece in pieces)
    return Line(spans, longest.page, order, pieces[0].left, right, longest.baseline, longest.font)


def baselines(pieces: Iterable[Line]) -> list[list[Line]]:
    """Group pieces that stand side by side: top to bottom, and left to right within a group."""
    groups: list[list[Line]] = []
    for piece in sorted(pieces, key=lambda piece: piece.baseline):
        first = groups[-1][0] if groups else None
        if first and _is_beside(first, piece):
            groups[-1].append(piece)
        else:
            groups.append([piece])
    return [sorted(group, key=lambda piece: piece.left) for group in groups]


def _is_beside(first: Line, piece: Line) -> bool:
    drop, size = piece.baseline - first.baseline, piece.font.size
    if drop > size and piece.left < first.right - size and first.left < piece.right:
        return False  # a byline close under a large title
    return drop < 0.55 * max(first.font.size, min(size, 1.6 * first.font.size))


def whole_lines(pieces: Iterable[Line]) -> list[Line]:
    return [join_line(group) for group in baselines(pieces)]


@dataclass(slots=True)
class Page:
    """`pieces` end at wide gaps, so none crosses a gutter. `turned` ones run sideways.

    `panel_tops` are the upper edges of shaded or outlined shapes.
    """

    number: int
    top: float
    bottom: float
    pieces: list[Line]
    turned: list[Line]
    slanting: list[Line]
    horizontal: list[Rule]
    vertical: list[Rule]
    panel_tops: list[Rule]
    pictured: bool

    @property
    def lines(self) -> list[Line]:
        return self.pieces + self.turned + self.slanting


@dataclass(slots=True)
class Column:
    """Lines read from top to bottom. `beside` says that other text stands next to them.

    `boxed` says that they are one title, taken out of a table, and `aside` that they are a sidebar.
    """

    lines: list[Line]
    beside: bool = False
    boxed: bool = False
    aside: bool = False


@dataclass(slots=True)
class Table:
    """Cells in reading order. Their `table_id` is 0 until the document's tables are numbered."""

    cells: list[tuple[Cell, list[Line]]]

    @property
    def lines(self) -> list[Line]:
        return [line for _, lines in self.cells for line in lines]


Region = Column | Table


@dataclass(slots=True, eq=False)
class Paragraph:
    """A block in the making. `margin` is the left edge of the column that it starts in.

    `boxed` marks a title in a box, and `rank` counts from 1 for the section heads of a paper.
    """

    lines: list[Line]
    margin: float = 0.0
    role: Role = "body"
    level: int = 0
    anchors: list[str] = field(default_factory=list)
    item: ListItem | None = None
    cell: Cell | None = None
    boxed: bool = False
    rank: int = 0

    @property
    def spans(self) -> list[Span]:
        return [span for line in self.lines for span in line.spans]

    @property
    def text(self) -> str:
        return " ".join(" ".join(line.text for line in self.lines).split())

    @property
    def page(self) -> int:
        return self.lines[0].page


def drop_prefix(line: Line, length: int) -> None:
    """Take a bullet or a note's number off the start of a line."""
    for span in line.spans:
        span.text, length = span.text[length:], max(0, length - len(span.text))


def comparable(text: str) -> str:
    """A title's letters and digits alone, to find it again however it is set."""
    return "".join(filter(str.isalnum, text.casefold()))
