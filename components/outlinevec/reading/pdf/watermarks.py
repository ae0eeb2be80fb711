"""Watermarks and stamps: text laid over a page that is no part of what the page says."""

import re
from collections import Counter
from collections.abc import Sequence

from outlinevec.reading.pdf.page import Font, Line, Page, comparable

STAMP = re.compile(
    r"(?:draft|(?:strictly)?confidential|sample|specimen|copy|preview|preprint|proof|restricted"
    r"|(?:top)?secret|embargoed|preliminary|void|entwurf|vertraulich|brouillon"
    r"|(?:for)?internal(?:use)?(?:only)?|for(?:peer)?review(?:only)?"
    r"|donot(?:copy|distribute|share)|notfor(?:distribution|release))+"
)
# Slanting heads of a table's columns, or labels on a chart's axis, come at least this many.
FEWEST_LABELS = 3
PROSE_EMS = 15


def drop_watermarks(pages: Sequence[Page], body: Font) -> list[str]:
    """Take them off the pages, and return their texts."""
    lines = [line for page in pages for line in (*page.pieces, *page.turned, *page.slanting)]
    turned = Counter(text for page in pages for text in {line.text for line in page.turned})
    for page in pages:
        prose = [p for p in page.pieces if p.ems > PROSE_EMS and p.font.size < 1.5 * body.size]
        page.pieces = [p for p in page.pieces if not _is_upright_mark(p, page, prose, body)]
        page.turned = [
            line
            for line in page.turned
            if turned[line.text] < 2 and not _is_sideways_mark(line, bool(prose), body)
        ]
        labels = [
            line
            for line in page.slanting
            if line.font.size < 1.25 * body.size and not line.font.is_pale and not _is_stamp(line)
        ]
        if len({line.text for line in labels}) >= FEWEST_LABELS:
            page.turned += labels
    kept = {line for page in pages for line in (*page.pieces, *page.turned)}
    return [line.text for line in lines if line not in kept]


def _is_stamp(line: Line) -> bool:
    return STAMP.fullmatch(comparable(line.text)) is not None


def _is_sideways_mark(line: Line, beside_prose: bool, body: Font) -> bool:
    """A cover may have its title sideways. Beside prose, large type is an archive's stamp."""
    return _is_stamp(line) or (beside_prose and line.font.size >= 1.5 * body.size)


def _is_upright_mark(line: Line, page: Page, prose: Sequence[Line], body: Font) -> bool:
    """Large pale type alone proves nothing: a title on a dark cover is set so."""
    scale = line.font.size / body.size
    # A dropped capital and a chapter's number are large too, and may reach into the text.
    if scale < 2 or sum(map(str.isalpha, line.text)) < 3:
        return False
    pale = line.font.is_pale
    if _is_stamp(line) and (pale or scale >= 3):
        return True
    covered = sum(
        line.top < other.baseline < line.baseline - 0.1 * line.font.size
        and min(line.right, other.right) - max(line.left, other.left) > line.font.size
        for other in prose
    )
    if covered >= (1 if pale else 2):
        return True
    central = 0.3 < (line.baseline - page.top) / (page.bottom - page.top) < 0.7
    under_text = sum(other.baseline < line.top and not other.font.is_pale for other in prose) >= 2
    return pale and scale >= 3 and central and under_text and line.font.colour != 0xFFFFFF
