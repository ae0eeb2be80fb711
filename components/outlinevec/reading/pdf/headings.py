"""Headings, told from bookmarks, the printed contents, numbering and typography."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from outlinevec.reading.pdf.contents import CUE, Entry, title_key
from outlinevec.reading.pdf.covers import mark_title
from outlinevec.reading.pdf.levels import set_levels
from outlinevec.reading.pdf.markers import section_depth
from outlinevec.reading.pdf.page import (
    LARGER,
    Bookmark,
    Destination,
    Font,
    Paragraph,
    comparable,
    main_font,
)
from outlinevec.reading.pdf.prominence import MAX_LINES, stands_out


def mark_headings(
    paragraphs: list[Paragraph],
    bookmarks: Sequence[Bookmark],
    entries: Sequence[Entry],
    body: Font,
    title: str,
) -> list[Paragraph | None]:
    """Give headings their role and level, and return the heading that each entry names."""
    index = _Index(paragraphs, body)
    listed = index.find_entries(entries)
    known = {found: entry.level for entry, found in zip(entries, listed, strict=True) if found}
    marked = index.find_bookmarks(bookmarks)
    known.update(marked)
    cover = mark_title(paragraphs, known, body, title)
    headings = []
    for position, paragraph in enumerate(paragraphs):
        if (
            paragraph in known
            or paragraph.boxed
            or paragraph.rank
            or (
                paragraph.role == "body"
                and paragraph.page != cover
                and stands_out(paragraph, body)
                and _opens_text(paragraphs, position, body)
            )
        ):
            headings.append(paragraph)
    set_levels(headings, known, marked)
    return listed


def _opens_text(paragraphs: Sequence[Paragraph], position: int, body: Font) -> bool:
    """Labels in a diagram and names on a list stand out too, but no text follows them."""
    paragraph = paragraphs[position]
    font = main_font(paragraph.spans)
    if font.size >= 1.25 * body.size or section_depth(paragraph.text) > 1:
        return True
    if CUE.fullmatch(comparable(paragraph.text)):
        return True
    for following in paragraphs[position + 1 : position + 4]:
        if following.boxed or following.rank:
            return True
        if following.role != "body" or not stands_out(following, body):
            return (
                following.role != "body"
                or following.lines[0].font.size >= 0.85 * body.size
                or len(following.text.split()) > 8
            )
        if main_font(following.spans) == font and font.size < LARGER * body.size:
            return False
    return font.size >= LARGER * body.size


class _Index:
    """Finds the paragraph that a bookmark or a line of the contents names."""

    def __init__(self, paragraphs: Sequence[Paragraph], body: Font) -> None:
        self.body = body
        self.position = {paragraph: position for position, paragraph in enumerate(paragraphs)}
        self.by_key: dict[str, list[Paragraph]] = defaultdict(list)
        self.by_page: dict[int, list[Paragraph]] = defaultdict(list)
        for paragraph in paragraphs:
            if paragraph.role == "body" and len(paragraph.lines) <= MAX_LINES + 1:
                self.by_key[title_key(paragraph.text)].append(paragraph)
                self.by_page[paragraph.page].append(paragraph)

    def find_bookmarks(self, bookmarks: Sequence[Bookmark]) -> dict[Paragraph, int]:
        found: dict[Paragraph, int] = {}
        for bookmark in bookmarks:
            if bookmark.destination:
                free = [p for p in self._at(bookmark.text, bookmark.destination) if p not in found]
                if free:
                    found[free[0]] = bookmark.level
        # An outline may hang everything under one entry for the document itself.
        top = min(found.values(), default=1)
        return {paragraph: level - top + 1 for paragraph, level in found.items()}

    def find_entries(self, entries: Sequence[Entry]) -> list[Paragraph | None]:
        offsets = Counter(
            named[0].page - entry.page
            for entry in entries
            if entry.page and len(named := self.by_key.get(title_key(entry.text), [])) == 1
        )
        offset = offsets.most_common(1)[0][0] if offsets else 0
        found: list[Paragraph | None] = []
        used: set[Paragraph] = set()
        for entry in entries:
            place = entry.destination or Destination((entry.page or 1) + offset, None)
            named = self._at(entry.text, place) or sorted(
                (p for p in self.by_key.get(title_key(entry.text), []) if self._heads(p)),
                key=lambda p: abs(p.page - place.page),
            )
            found.append(next((p for p in named if p not in used), None))
            used.update(filter(None, found[-1:]))
        return found

    def _heads(self, paragraph: Paragraph) -> bool:
        return len(self.by_key[title_key(paragraph.text)]) == 1 or stands_out(paragraph, self.body)

    def _at(self, text: str, place: Destination) -> list[Paragraph]:
        """Paragraphs with this title on the page, or at the top of the next, the best first."""
        key = title_key(text)
        near = self.by_page.get(place.page, []) + self.by_page.get(place.page + 1, [])[:1]
        named = [p for p in near if key and title_key(p.text) == key] or [
            p for p in near if _overlaps(key, title_key(p.text)) and stands_out(p, self.body)
        ]
        return sorted(
            named,
            key=lambda p: (
                p.page,
                not stands_out(p, self.body),
                place.y is not None and p.lines[0].baseline < place.y - p.lines[0].font.size,
            ),
        )


def _overlaps(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return len(shorter) >= max(4, 0.4 * len(longer)) and shorter in longer
