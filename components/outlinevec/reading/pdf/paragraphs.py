"""Lines become paragraphs, across columns and pages."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from outlinevec.reading.banners import is_banner
from outlinevec.reading.pdf.fields import RATING
from outlinevec.reading.pdf.markers import (
    BULLETS,
    CAPTION,
    SENTENCE_END,
    is_unfinished,
    list_marker,
    section_depth,
)
from outlinevec.reading.pdf.page import Column, Font, Line, Paragraph, Region, Table, share

# Captions and table cells that may float between the two halves of a paragraph.
LONGEST_FLOAT = 200


@dataclass(frozen=True, slots=True)
class Setting:
    """How the document's body is set: its font, its right margin, and line spacing by size."""

    body: Font
    right: float
    leading: dict[int, float]

    def is_code(self, line: Line) -> bool:
        if self.body.monospaced or not line.font.monospaced or line.text[:1] in BULLETS:
            return False
        return all(s.font.monospaced for s in line.spans if any(map(str.isalpha, s.text))) and (
            line.spans[0].font.monospaced or not list_marker(line)
        )


def measure(regions: Sequence[Region], body: Font) -> Setting:
    steps: dict[int, Counter[float]] = defaultdict(Counter)
    rights = []
    for column in regions:
        if isinstance(column, Column):
            rights += [line.right for line in column.lines if not column.beside]
            for above, line in pairwise(column.lines):
                step = (line.baseline - above.baseline) / line.font.size
                # A line that starts in lower case is surely within a paragraph.
                if 0.8 < step < 2.6 and line.text[:1].islower():
                    steps[round(line.font.size)][round(step, 2)] += 1
    leading = {
        size: sorted(counts.elements())[counts.total() // 2] for size, counts in steps.items()
    }
    return Setting(body, sorted(rights)[int(0.95 * len(rights))] if rights else 0.0, leading)


def build_paragraphs(regions: Sequence[Region], setting: Setting) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    full: set[Line] = set()
    tables = _Tables()
    for region in regions:
        if isinstance(region, Table):
            paragraphs += tables.cells(region, paragraphs[-1] if paragraphs else None, setting)
        elif region.boxed:
            paragraphs.append(Paragraph(region.lines, region.lines[0].left, boxed=True))
        elif region.lines:
            right = max(line.right for line in region.lines)
            right = right if region.beside else max(right, setting.right)
            full.update(line for line in region.lines if right - line.right < 6 * line.font.size)
            fresh = _split(region.lines, right, setting)
            if region.aside:
                fresh = [replace(paragraph, role="caption") for paragraph in fresh]
            _resume(paragraphs, fresh, full)
            paragraphs += fresh
    return paragraphs


def _split(lines: list[Line], right: float, setting: Setting) -> list[Paragraph]:
    margin = min(line.left for line in lines)
    paragraphs: list[Paragraph] = []
    for index, line in enumerate(lines):
        # Text that flows round a picture has a margin of its own.
        near = [other.right for other in lines[max(0, index - 4) : index + 3]]
        level = sum(max(near) - edge < 3 * line.font.size for edge in near)
        edge = max(near) if level >= 3 and max(near) - margin > 14 * line.font.size else right
        line.edge = edge
        if paragraphs and _continues(paragraphs[-1], line, edge, setting):
            paragraphs[-1].lines.append(line)
        else:
            paragraphs.append(Paragraph([line], margin))
            if setting.is_code(line):
                paragraphs[-1].role = "code"
            elif CAPTION.match(line.text):
                paragraphs[-1].role = "caption"
    return paragraphs


def _continues(paragraph: Paragraph, line: Line, right: float, setting: Setting) -> bool:
    above = paragraph.lines[-1]
    size = line.font.size
    step = (line.baseline - above.baseline) / size
    if paragraph.role == "code":
        return step < 4 and (setting.is_code(line) or line.text.strip() in ("…", "..."))
    if _is_banner_beside(above, line) or _is_banner_beside(line, above):
        return False
    if (goes_on := _continues_head(paragraph, line)) is not None:
        return goes_on
    if abs(size - above.font.size) > 0.06 * size and not _shares_size(above, line):
        return False
    large = size > 1.15 * setting.body.size
    usual = setting.leading.get(round(size)) or setting.leading.get(round(setting.body.size), 1.3)
    if step > max(usual + 0.2, 1.55 if large else 0):
        return False
    text = line.text
    ended = bool(SENTENCE_END.search(above.text[-12:]))
    word = text.split(maxsplit=1)[0] if text.strip() else ""
    short = above.right + (line.right - line.left) * (len(word) + 1) / len(text) + size < right
    if marker := list_marker(line):
        opener = list_marker(paragraph.lines[0])
        sure = not marker.label and marker.shape not in "-–—−*"
        if sure or ended or short or (opener and line.left < paragraph.lines[0].left + size / 2):
            return False
    if is_unfinished(above):
        return True
    if text[:1].isupper() and RATING.match(text) and len(text.split("\t")[0].split()) <= 4:
        return False
    if setting.is_code(line):
        return not (ended or short)
    bold_above, bold = share(above.spans, "bold") > 0.9, share(line.spans, "bold") > 0.9
    if (bold or large) and section_depth(text) > 1 and (ended or short or bold_above):
        return False
    if above.font == line.font and (large or (bold and bold_above)) and not ended:
        return True
    if short and (ended or not text[:1].islower() or bold_above != bold):
        return False
    if ended and (
        CAPTION.match(text)
        or (bold and not above.spans[-1].font.bold and above.font.family != line.font.family)
    ):
        return False
    shift = (line.left - above.left) / size
    if len(paragraph.lines) > 1 or list_marker(above):
        # An indent opens a paragraph, and so does the end of a hanging indent.
        hanging = len(paragraph.lines) == 1 and shift > 0
        return abs(shift) < 0.7 or hanging or (not ended and shift > 0) or text[:1].islower()
    return True


def _is_banner_beside(line: Line, other: Line) -> bool:
    """A label that a sentence leaves alone on its last line is no banner."""
    in_sentence = other.baseline < line.baseline and other.ems > 20 and other.font == line.font
    return is_banner(line.text) and not in_sentence


def _continues_head(paragraph: Paragraph, line: Line) -> bool | None:
    """A paper's head, in capitals or italics, ends where that type does. None for any other."""
    marker = list_marker(paragraph.lines[0])
    if not marker or not marker.label.isupper() or len(paragraph.lines) > 2 or list_marker(line):
        return None
    # Small capitals are spaced by the size of their initials.
    size = max(span.font.size for span in paragraph.spans)
    if line.baseline - paragraph.lines[-1].baseline > 1.35 * size:
        return None
    if not line.text[:1].isupper():
        return None
    if paragraph.text.isupper():
        return line.text.isupper()
    if share(paragraph.spans, "italic") > 0.9:
        return share(line.spans, "italic") > 0.5
    return None


def _shares_size(above: Line, line: Line) -> bool:
    """A line that is mostly inline code or a link in smaller type is still of its paragraph."""
    sizes = {span.font.size for span in above.spans if not span.raised and len(span.text) > 2}
    return any(span.font.size in sizes for span in line.spans if len(span.text) > 2)


def _resume(paragraphs: list[Paragraph], fresh: list[Paragraph], full: set[Line]) -> None:
    """Join a column's first paragraph to the unfinished one before it, past any floats."""
    start = next((p for p in fresh if p.role != "caption"), None)
    recent = reversed(paragraphs[-LONGEST_FLOAT:])
    last = next((p for p in recent if p.role not in ("caption", "table")), None)
    if not start or not last or start.role != last.role or list_marker(start.lines[0]):
        return
    if last.boxed:
        return
    above, line = last.lines[-1], start.lines[0]
    if abs(above.font.size - line.font.size) > 0.06 * line.font.size or line.page > above.page + 2:
        return
    adjacent = last is paragraphs[-1] and start is fresh[0]
    if start.role == "code":
        joined = adjacent
    elif SENTENCE_END.search(above.text[-12:]):
        joined = adjacent and above in full and above.font == line.font and len(start.lines) == 1
        joined = joined and bool(SENTENCE_END.search(line.text[-12:]))
    else:
        alike = above.font[1:] == line.font[1:] and above.ems > 12
        joined = line.text[:1].islower() or (
            adjacent and (is_unfinished(above) or (alike and above in full))
        )
    if joined:
        last.lines += start.lines
        fresh.remove(start)


class _Tables:
    """Numbers the tables, and carries one on over a page break without its repeated header."""

    def __init__(self) -> None:
        self.count = self.rows = self.width = 0
        self.header: list[str] = []

    def cells(self, table: Table, before: Paragraph | None, setting: Setting) -> list[Paragraph]:
        cells = table.cells
        width = max(cell.column + cell.column_span for cell, _ in cells)
        header = [lines[0].text for cell, lines in cells if cell.header]
        bold = share((s for c, lines in cells if c.header for s in lines[0].spans), "bold") > 0.8
        if (
            before
            and before.cell
            and before.page < table.lines[0].page
            and width == self.width
            and (header == self.header or not bold)
        ):
            repeated = header == self.header
            cells = [
                (replace(c, header=False), ls) for c, ls in cells if not (repeated and c.header)
            ]
        else:
            self.count, self.rows, self.width, self.header = self.count + 1, 0, width, header
        offset = self.rows - min((cell.row for cell, _ in cells), default=0)
        paragraphs = []
        for cell, lines in cells:
            placed = replace(cell, table_id=self.count, row=cell.row + offset)
            self.rows = max(self.rows, placed.row + 1)
            for paragraph in _split(lines, max(line.right for line in lines), setting):
                paragraph.role, paragraph.cell = "table", placed
                paragraphs.append(paragraph)
        return paragraphs
