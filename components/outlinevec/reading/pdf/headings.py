"""Headings, told from bookmarks, the printed contents, numbering and typography."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from outlinevec.reading.pdf.contents import CUE, Entry, title_key
from outlinevec.reading.pdf.levels import set_levels
from outlinevec.reading.pdf.markers import LABEL, list_marker, section_depth
from outlinevec.reading.pdf.page import (
    LARGER,
    Bookmark,
    Destination,
    Font,
    Paragraph,
    comparable,
    main_font,
    share,
)

NOT_TITLE = re.compile(r"://|[©{}]|</|<[?!]|=[\"']")
MAX_WORDS, MAX_LINES = 25, 3
COVER_WORDS = 150


def mark_headings(
    paragraphs: Sequence[Paragraph],
    bookmarks: Sequence[Bookmark],
    entries: Sequence[Entry],
    body: Font,
) -> list[Paragraph | None]:
    """Give headings their role and level, and return the heading that each entry names."""
    index = _Index(paragraphs, body)
    listed = index.find_entries(entries)
    known = {found: entry.level for entry, found in zip(entries, listed, strict=True) if found}
    marked = index.find_bookmarks(bookmarks)
    known.update(marked)
    cover = _mark_title(paragraphs, known, body)
    headings = []
    for position, paragraph in enumerate(paragraphs):
        if (
            paragraph in known
            or paragraph.boxed
            or paragraph.rank
            or (
                paragraph.role == "body"
                and paragraph.page != cover
                and _stands_out(paragraph, body)
                and _opens_text(paragraphs, position, body)
            )
        ):
            headings.append(paragraph)
    set_levels(headings, known, marked)
    return listed


def _stands_out(paragraph: Paragraph, body: Font) -> bool:
    text, spans = paragraph.text, paragraph.spans
    if len(paragraph.lines) > MAX_LINES or len(text.split()) > MAX_WORDS or LABEL.match(text):
        return False
    marker = list_marker(paragraph.lines[0])
    if sum(map(str.isalpha, text)) < 2 or (marker and not marker.label) or NOT_TITLE.search(text):
        return False
    font = main_font(spans)
    smallest = min(span.font.size for span in spans if any(map(str.isalpha, span.text)))
    if font.size >= LARGER * body.size and (smallest > body.size or text.isupper()):
        return not text.endswith((".", ",", ";")) or (
            len(text.split()) <= 8 and not text[0].islower()
        )
    if font.size < 0.8 * body.size or text[0].islower() or text.endswith((".", ",", ";", ":")):
        return False
    if share(spans, "bold") > 0.9 and not body.bold:
        return True
    if len(paragraph.lines) > 1 or font.size < 0.9 * body.size or any(span.link for span in spans):
        return False
    # In body type, a heading needs two signs.
    signs = (
        section_depth(text) > 1,
        text.isupper() and sum(map(str.isalpha, text)) > 5,
        share(spans, "italic") > 0.9 and not body.italic,
        all(span.font.colour != body.colour for span in spans),
        all(span.font.family != body.family for span in spans) and not font.monospaced,
    )
    return sum(signs) >= 2 or (signs[1] and text.replace(" ", "").isalpha())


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
        if following.role != "body" or not _stands_out(following, body):
            return (
                following.role != "body"
                or following.lines[0].font.size >= 0.85 * body.size
                or len(following.text.split()) > 8
            )
        if main_font(following.spans) == font and font.size < LARGER * body.size:
            return False
    return font.size >= LARGER * body.size


def _mark_title(paragraphs: Sequence[Paragraph], known: dict[Paragraph, int], body: Font) -> int:
    """The first page's largest type is the title, if no other is like it. Give the cover's page."""
    if not paragraphs:
        return 0
    page = paragraphs[0].page
    opening = [p for p in paragraphs if p.page == page]
    candidates = [p for p in opening if p.role == "body" and _stands_out(p, body)]
    candidates = [p for p in candidates if not p.boxed and not p.rank]
    if not candidates or page > 2:
        return 0
    title = max(candidates, key=lambda p: main_font(p.spans).size)
    font = main_font(title.spans)
    words = [len(p.text.split()) for p in opening if main_font(p.spans).size < LARGER * body.size]
    prose = any(p.boxed or (len(p.text.split()) > 5 and p.text.endswith(".")) for p in opening)
    cover = paragraphs[-1].page > page + 1 and sum(words) < COVER_WORDS and not prose
    rivals = any(p is not title and main_font(p.spans).size >= font.size for p in paragraphs)
    if font.size < 1.25 * body.size or section_depth(title.text) or title in known:
        return 0
    if cover or (not rivals and opening.index(title) < 4):
        title.role = "title"
    return page if cover else 0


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
        return len(self.by_key[title_key(paragraph.text)]) == 1 or _stands_out(paragraph, self.body)

    def _at(self, text: str, place: Destination) -> list[Paragraph]:
        """Paragraphs with this title on the page, or at the top of the next, the best first."""
        key = title_key(text)
        near = self.by_page.get(place.page, []) + self.by_page.get(place.page + 1, [])[:1]
        named = [p for p in near if key and title_key(p.text) == key] or [
            p for p in near if _overlaps(key, title_key(p.text)) and _stands_out(p, self.body)
        ]
        return sorted(
            named,
            key=lambda p: (
                p.page,
                not _stands_out(p, self.body),
                place.y is not None and p.lines[0].baseline < place.y - p.lines[0].font.size,
            ),
        )


def _overlaps(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return len(shorter) >= max(4, 0.4 * len(longer)) and shorter in longer
