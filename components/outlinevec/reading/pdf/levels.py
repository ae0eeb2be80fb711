"""The level of each heading."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from outlinevec.reading.pdf.markers import section_depth
from outlinevec.reading.pdf.page import Font, Paragraph, main_font

DEEPEST = 6


def set_levels(
    headings: Sequence[Paragraph], known: dict[Paragraph, int], marked: dict[Paragraph, int]
) -> None:
    """`known` has the levels from the contents and the bookmarks, and `marked` the latter alone."""
    stated = _set_unboxed([heading for heading in headings if not heading.boxed], known, marked)
    _nest_boxed(headings, stated, marked)
    for heading in headings:
        heading.role, heading.level = "heading", min(DEEPEST, heading.level)


def _set_unboxed(
    headings: Sequence[Paragraph], known: dict[Paragraph, int], marked: dict[Paragraph, int]
) -> dict[Paragraph, int]:
    """Headings whose level is stated teach it to those set alike. The rest go by prominence."""
    fonts = {heading: _look(heading) for heading in headings}
    depths = {heading: section_depth(heading.text) for heading in headings}
    levels = {heading: level for heading, level in known.items() if level}
    # "3." is a chapter only where there is a "3.1" that is set no larger. Else it may be a step.
    chapter_size = max((fonts[h].size for h in headings if depths[h] == 2), default=math.inf)
    chapters_known = any(depths.get(heading) == 1 for heading in levels)
    for heading, depth in depths.items():
        chapter = depth == 1 and not chapters_known and fonts[heading].size >= chapter_size
        if heading not in marked and (depth > 1 or chapter):
            levels[heading] = depth
    votes: dict[Font, Counter[int]] = defaultdict(Counter)
    for heading in headings:
        if heading in levels:
            votes[fonts[heading]][levels[heading]] += 1
    counts = Counter(fonts.values())
    last = {fonts[heading]: at for at, heading in enumerate(headings)}
    enclosing: list[Paragraph] = []
    for at, heading in enumerate(headings):
        font = fonts[heading]
        level = levels.get(heading) or (votes[font].most_common(1)[0][0] if votes[font] else 0)
        if not level or (heading.rank and heading not in levels):
            parents = [h for h in enclosing if _outranks(fonts[h], font, h in levels)]
            if heading.rank:
                # The authors' names above a paper are set larger than its heads, but never again.
                parents = [
                    h for h in parents if not h.rank and (h in levels or last[fonts[h]] > at)
                ]
                parents = [h for h in enclosing if 0 < h.rank < heading.rank] or parents
            level = parents[-1].level + 1 if parents else 1
        heading.level = level
        enclosing = [above for above in enclosing if above.level < heading.level]
        # In a long document, a style used once does not make a level of its own.
        if heading in levels or heading.rank or counts[font] > 1 or len(headings) < 20:
            enclosing.append(heading)
    return levels


def _nest_boxed(
    headings: Sequence[Paragraph], stated: dict[Paragraph, int], marked: dict[Paragraph, int]
) -> None:
    """A box ranks its title above the sub-sections that follow, whatever their type."""
    titles = sum(heading.boxed for heading in headings)
    firsts = Counter(_look(b) for a, b in pairwise(headings) if a.boxed and not b.boxed)
    part_looks = {look for look, count in firsts.items() if count > titles / 2}
    names = Counter(heading.text for heading in headings)
    enclosing: list[Paragraph] = []
    title: Paragraph | None = None
    parts: list[int] = []
    for heading in headings:
        if heading.boxed:
            heading.level = marked.get(heading) or _boxed_level(heading, enclosing, stated)
            title, parts = heading, []
            continue
        if title:
            look = _look(heading)
            parents = [_look(above) for above in enclosing if above.level < title.level]
            lesser = not parents or _outranks(parents[-1], look, stated=False)
            if heading in stated:
                inside = stated[heading] > title.level
            else:
                inside = lesser and (look in part_looks or not _outranks(look, _look(title), False))
            if inside or (names[heading.text] > 1 and look in part_looks):
                parts = [*(level for level in parts if level < heading.level), heading.level]
                heading.level = title.level + len(parts)
                continue
        title = None
        enclosing = [*(above for above in enclosing if above.level < heading.level), heading]


def _boxed_level(title: Paragraph, enclosing: list[Paragraph], stated: dict[Paragraph, int]) -> int:
    # Contents with no indents give every line level 1, which says nothing.
    if (level := max(section_depth(title.text), stated.get(title, 0))) > 1:
        return level
    size = _look(title).size
    parents = [above for above in enclosing if _look(above).size >= size] or enclosing[:1]
    return parents[-1].level + 1 if parents else 1


def _outranks(above: Font, font: Font, stated: bool) -> bool:
    one, other = ((f.size, f.bold, not f.italic) for f in (above, font))
    return one > other or (stated and above != font and above.size >= font.size)


def _look(heading: Paragraph) -> Font:
    font = main_font(heading.spans)
    # Most letters of a head in small capitals are smaller than the body's.
    size = max(span.font.size for span in heading.spans) if heading.rank else font.size
    return font._replace(size=round(size * 2) / 2)
