"""The ruled lines, panels and pictures of a page, from pdfium's page objects."""

from collections.abc import Callable, Iterator
from ctypes import c_float, c_int, c_uint
from itertools import islice, pairwise
from typing import Any, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from outlinevec.reading.pdf.page import Rule

Point = tuple[float, float]
Frame = Callable[[float, float], Point]

# A page with more than these is a map or a chart, whose strokes are not a table's.
MAX_OBJECTS = 20_000
MAX_SEGMENTS = 2_000
MAX_PANEL_SEGMENTS = 24
MAX_FORM_DEPTH = 8
THICKEST_RULE = 3.5


class Drawing(NamedTuple):
    horizontal: list[Rule]
    vertical: list[Rule]
    panel_tops: list[Rule]
    image_area: float


def read_drawing(page: Any, frame: Frame) -> Drawing:
    panel_tops: list[Rule] = []
    horizontal: list[Rule] = []
    vertical: list[Rule] = []
    area = 0.0
    count = pdfium.FPDFPage_CountObjects(page)
    top_level = (pdfium.FPDFPage_GetObject(page, index) for index in range(count))
    for kind, shape, matrix in islice(_shapes(top_level, pypdfium2.PdfMatrix(), 0), MAX_OBJECTS):
        if kind == pdfium.FPDF_PAGEOBJ_IMAGE:
            area += abs(matrix.a * matrix.d - matrix.b * matrix.c)
        if kind != pdfium.FPDF_PAGEOBJ_PATH:
            continue
        panel_tops += _panel_top(shape, matrix, frame)
        for (x0, y0), (x1, y1) in _strokes(shape, matrix, frame):
            width, height = abs(x1 - x0), abs(y1 - y0)
            if height <= THICKEST_RULE < width:
                horizontal.append(Rule((y0 + y1) / 2, min(x0, x1), max(x0, x1)))
            elif width <= THICKEST_RULE < height:
                vertical.append(Rule((x0 + x1) / 2, min(y0, y1), max(y0, y1)))
    return Drawing(_fused(horizontal), _fused(vertical), _fused(panel_tops), area)


def _shapes(objects: Iterator[Any], outer: Any, depth: int) -> Iterator[tuple[int, Any, Any]]:
    for shape in objects:
        kind = pdfium.FPDFPageObj_GetType(shape)
        if kind == pdfium.FPDF_PAGEOBJ_TEXT:
            continue
        raw = pdfium.FS_MATRIX()
        pdfium.FPDFPageObj_GetMatrix(shape, raw)
        matrix = pypdfium2.PdfMatrix.from_raw(raw).multiply(outer)
        if kind != pdfium.FPDF_PAGEOBJ_FORM:
            yield kind, shape, matrix
        elif depth < MAX_FORM_DEPTH:
            count = pdfium.FPDFFormObj_CountObjects(shape)
            inner = [pdfium.FPDFFormObj_GetObject(shape, index) for index in range(count)]
            yield from _shapes(iter(inner), matrix, depth + 1)


def _panel_top(path: Any, matrix: Any, frame: Frame) -> Iterator[Rule]:
    """The upper edge of a plain shape that shows, whether its corners are square or round."""
    count = pdfium.FPDFPath_CountSegments(path)
    if not 4 <= count <= MAX_PANEL_SEGMENTS:
        return
    fill, stroked, x, y = c_int(), c_int(), c_float(), c_float()
    red, green, blue, alpha = c_uint(), c_uint(), c_uint(), c_uint()
    pdfium.FPDFPath_GetDrawMode(path, fill, stroked)
    pdfium.FPDFPageObj_GetFillColor(path, red, green, blue, alpha)
    if not stroked.value and min(red.value, green.value, blue.value) == 255:
        return
    points = []
    for index in range(count):
        pdfium.FPDFPathSegment_GetPoint(pdfium.FPDFPath_GetPathSegment(path, index), x, y)
        points.append(frame(*matrix.on_point(x.value, y.value)))
    xs, ys = zip(*points, strict=True)
    if min(max(xs) - min(xs), max(ys) - min(ys)) > THICKEST_RULE:
        yield Rule(min(ys), min(xs), max(xs))


def _strokes(path: Any, matrix: Any, frame: Frame) -> Iterator[tuple[Point, Point]]:
    """The straight sides of a stroked path, or the corners of each part of a filled one."""
    count = pdfium.FPDFPath_CountSegments(path)
    if count > MAX_SEGMENTS:
        return
    fill, stroked, x, y = c_int(), c_int(), c_float(), c_float()
    pdfium.FPDFPath_GetDrawMode(path, fill, stroked)
    parts: list[list[Point]] = []
    for index in range(count):
        segment = pdfium.FPDFPath_GetPathSegment(path, index)
        kind = pdfium.FPDFPathSegment_GetType(segment)
        if kind == pdfium.FPDF_SEGMENT_BEZIERTO:
            return
        if kind == pdfium.FPDF_SEGMENT_MOVETO or not parts:
            parts.append([])
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        parts[-1].append(frame(*matrix.on_point(x.value, y.value)))
    for points in parts:
        if stroked.value:
            yield from pairwise(points)
        else:
            xs, ys = zip(*points, strict=True)
            yield (min(xs), min(ys)), (max(xs), max(ys))


def _fused(rules: list[Rule]) -> list[Rule]:
    """Word processors draw a border cell by cell: make one rule of those that touch."""
    tracks: list[list[Rule]] = []
    for rule in sorted(rules):
        if tracks and rule.at - tracks[-1][0].at < 2:
            tracks[-1].append(rule)
        else:
            tracks.append([rule])
    fused: list[Rule] = []
    for track in tracks:
        at = track[0].at
        for rule in sorted(track, key=lambda rule: rule.start):
            if fused and fused[-1].at == at and rule.start <= fused[-1].end + THICKEST_RULE:
                fused[-1] = Rule(at, fused[-1].start, max(fused[-1].end, rule.end))
            else:
                fused.append(Rule(at, rule.start, rule.end))
    return fused
