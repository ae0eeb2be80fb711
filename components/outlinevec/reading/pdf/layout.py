"""Reading order: a page is cut into columns and tables."""

from collections.abc import Sequence
from itertools import pairwise, takewhile

from outlinevec.reading.pdf.grids import take_ruled_tables
from outlinevec.reading.pdf.markers import attach_markers
from outlinevec.reading.pdf.page import Column, Line, Page, Region, Table, whole_lines
from outlinevec.reading.pdf.tables import Interval, aligned_table, occupied

Band = list[Line]

NARROWEST_GUTTER = 0.7
PROSE_EMS = 9
DEEPEST = 6
LONGEST_BYLINE = 16


def page_regions(page: Page) -> list[Region]:
    # A ruled table takes part in the layout as one piece as wide as itself.
    stand_ins: dict[Line, Table] = {}
    for table in take_ruled_tables(page):
        lines = table.lines
        first = min(lines, key=lambda line: line.baseline)
        left, right = min(line.left for line in lines), max(line.right for line in lines)
        piece = Line([], page.number, first.order, left, right, first.baseline, first.font)
        stand_ins[piece] = table
    pieces = [*attach_markers(page.pieces), *stand_ins]
    regions = _regions(pieces, page, stand_ins, 0)
    return regions + [Column([line], beside=True) for line in page.turned]


def _bands(pieces: Sequence[Line]) -> list[Band]:
    """Cut across wherever no text is in the way."""
    bands: list[Band] = []
    bottom = 0.0
    for piece in sorted(pieces, key=lambda piece: piece.top):
        if bands and piece.top < bottom:
            bands[-1].append(piece)
            bottom = max(bottom, piece.bottom)
        else:
            bands.append([piece])
            bottom = piece.bottom
    return bands


def _regions(pieces: list[Line], page: Page, tables: dict[Line, Table], depth: int) -> list[Region]:
    bands = _bands(pieces)
    regions: list[Region] = []
    done = index = 0
    while index < len(bands) and depth < DEEPEST:
        found = _columns(bands, index, done)
        if not found:
            index += 1
            continue
        start, end, sides = found
        regions += _single_column(bands[done:start], page, tables, depth > 0)
        for side in sides:
            regions += _regions(side, page, tables, depth + 1)
        done = index = end
    return regions + _single_column(bands[done:], page, tables, depth > 0)


def _single_column(
    bands: list[Band], page: Page, tables: dict[Line, Table], beside: bool
) -> list[Region]:
    regions: list[Region] = []
    index = 0
    while index < len(bands):
        band = [piece for piece in bands[index] if piece not in tables]
        regions += [tables[piece] for piece in bands[index] if piece in tables]
        if len(band) > 1 or _tops_a_row(bands, index):
            run = list(takewhile(tables.keys().isdisjoint, bands[index:]))
            if run and (found := aligned_table(run, page)):
                regions.append(found[0])
                index += found[1]
                continue
        if parts := _side_by_side(band):
            regions += [Column(lines, beside=True) for lines in parts]
            regions.append(Column([], beside))
        elif regions and isinstance(regions[-1], Column):
            regions[-1].lines += whole_lines(band)
        elif band:
            regions.append(Column(whole_lines(band), beside))
        index += 1
    return regions


def _tops_a_row(bands: list[Band], index: int) -> bool:
    """A tall cell starts above its neighbours where they are centred beside it."""
    piece = bands[index][0]
    for below in range(index + 1, min(index + 5, len(bands))):
        if _gap(bands, below) > 0.6 * piece.font.size:
            break
        if any(other.right < piece.left for other in bands[below]):
            return any(abs(other.left - piece.left) < piece.font.size for other in bands[below])
    return False


def _side_by_side(band: Band) -> list[list[Line]]:
    """A label beside lines of prose, on baselines of its own, must not be read into them."""
    if len(band) < 3:
        return []
    parts = [
        whole_lines(piece for piece in band if left <= piece.left <= right)
        for left, right in occupied(band, band[0].font.size)
    ]
    prose = any(len(lines) > 1 and max(line.ems for line in lines) > 15 for lines in parts)
    return parts if prose and len(parts) > 1 else []


def _columns(bands: list[Band], index: int, floor: int) -> tuple[int, int, list[Band]] | None:
    """Follow each gap in a band up and down the page, and take the longest that parts columns."""
    least = NARROWEST_GUTTER * min(piece.font.size for piece in bands[index])
    covered = occupied(bands[index], least)
    best: tuple[int, int, list[Band]] | None = None
    for (_, left), (right, _) in pairwise(covered):
        gutter, start, end = (left, right), index, index + 1
        while end < len(bands) and (rest := _clear(gutter, bands[end], least)):
            gutter, end = rest, end + 1
        while start > floor and (rest := _clear(gutter, bands[start - 1], least)):
            if _gap(bands, start) > 2.5 * bands[start][0].font.size:
                break
            gutter, start = rest, start - 1
        if below := _under_byline(bands, start, end, gutter):
            if index < below:
                continue
            start = below
        # A heading under the columns belongs to the wide text that follows it.
        if index + 1 < end < len(bands) and _gap(bands, end - 1) > 1.2 * _gap(bands, end):
            end -= all(piece.right <= gutter[0] for piece in bands[end - 1])
        pieces = [piece for band in bands[start:end] for piece in band]
        sides = [
            [piece for piece in pieces if piece.left < gutter[0]],
            [piece for piece in pieces if piece.left >= gutter[0]],
        ]
        if (not best or end - start > best[1] - best[0]) and _are_columns(*sides):
            best = start, end, sides
    return best


def _under_byline(bands: list[Band], start: int, end: int, gutter: Interval) -> int | None:
    """Where a paper's columns begin, if its authors stand side by side above the same gutter."""
    if bands[start][0].page > 1:
        return None
    left = min(piece.left for band in bands[start:end] for piece in band)
    for index in range(start + 1, min(end, start + LONGEST_BYLINE)):
        size = bands[index - 1][0].font.size
        if min(piece.left for piece in bands[index - 1]) < left + size:
            break
        if _gap(bands, index) > 1.5 * size and any(
            piece.left >= gutter[1] for piece in bands[index - 1] + bands[start]
        ):
            return index
    return None


def _gap(bands: list[Band], index: int) -> float:
    return min(p.top for p in bands[index]) - max(p.bottom for p in bands[index - 1])


def _clear(gutter: Interval, band: Band, least: float) -> Interval | None:
    """The widest part of the gutter that the band leaves free."""
    parts, (left, right) = [], gutter
    for start, end in occupied(band, 0.0):
        if start < right and end > left:
            parts.append((left, start))
            left = end
    parts.append((left, right))
    widest = max(parts, key=lambda part: part[1] - part[0])
    return widest if widest[1] - widest[0] >= least else None


def _are_columns(left: list[Line], right: list[Line]) -> bool:
    """Tell columns from a table: a column is drawn whole before the next, or is plainly prose."""
    if not left or not right:
        return False
    wide = [sum(piece.ems >= PROSE_EMS for piece in side) for side in (left, right)]
    fewer = min(len(left), len(right))
    drawn = sorted([(p.order, 0) for p in left] + [(p.order, 1) for p in right])
    switches = sum(a[1] != b[1] for a, b in pairwise(drawn))
    if switches <= max(2, fewer / 5) and max(wide) >= 2 and (min(wide) > 0 or fewer >= 4):
        return True
    widths = [max(p.right for p in side) - min(p.left for p in side) for side in (left, right)]
    return (
        min(wide) >= 3
        and min(widths) > 0.7 * max(widths)
        and all(
            sum(piece.right - piece.left > 0.7 * width for piece in side) > 0.6 * len(side)
            for side, width in zip((left, right), widths, strict=True)
        )
    )
