"""The level of each heading."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from outlinevec.reading.pdf.markers import section_depth
from outlinevec.reading.pdf.page import (
    Font,
    Paragraph,
    main_font,
)


def set_levels(
    headings: Sequence[Paragraph], known: dict[Paragraph, int], marked: dict[Paragraph, int]
) -> None:
    """Headings whose level is stated teach it to those set alike. The rest go by prominence."""
    fonts = {heading: _look(heading) for heading in headings}
    depths = {heading: section_depth(heading.text) for heading in headings}
    levels = {heading: level for heading, level in known.items() if level}
    # "3." is a chapter only where there is a "3.1" that is set no larger. Else it may be a step.
    chapter_size = max((fonts[h].size for h in headings if depths[h] == 2), default=math.inf)
    chapters_known = any(depths[heading] == 1 for heading in levels)
    for heading, depth in depths.items():
        chapter = depth == 1 and not chapters_known and fonts[heading].size >= chapter_size
        if heading not in marked and (depth > 1 or chapter):
            levels[heading] = depth
    votes: dict[Font, Counter[int]] = defaultdict(Counter)
    for heading, level in levels.items():
        votes[fonts[heading]][level] += 1
    counts = Counter(fonts.values())
    enclosing: list[Paragraph] = []
    for heading in headings:
        font = fonts[heading]
        level = levels.get(heading) or (votes[font].most_common(1)[0][0] if votes[font] else 0)
        if not level:
            parents = [h for h in enclosing if _outranks(fonts[h], font, h in levels)]
            level = parents[-1].level + 1 if parents else 1
        heading.role, heading.level = "heading", min(6, level)
        enclosing = [above for above in enclosing if above.level < heading.level]
        # In a long document, a style used once does not make a level of its own.
        if heading in levels or counts[font] > 1 or len(headings) < 20:
            enclosing.append(heading)


def _outranks(above: Font, font: Font, stated: bool) -> bool:
    one, other = ((f.size, f.bold, not f.italic) for f in (above, font))
    return one > other or (stated and above != font and above.size >= font.size)


def _look(heading: Paragraph) -> Font:
    font = main_font(heading.spans)
    return font._replace(size=round(font.size * 2) / 2)
