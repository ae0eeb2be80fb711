"""The first page's title, and the banners, dates and bylines that are set as large as headings."""

import math
import re
from collections.abc import Collection, Sequence

from outlinevec import tlp
from outlinevec.reading.banners import is_banner
from outlinevec.reading.pdf.markers import BULLET, section_depth
from outlinevec.reading.pdf.page import LARGER, Font, Paragraph, comparable, drop_prefix, main_font
from outlinevec.reading.pdf.prominence import stands_out

COVER_WORDS = 150
TITLE_LINES = 6
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
IMPRINT = re.compile(
    r"(?i)(?:(?:written|posted|published|prepared|authored) )?by\b:? .*|authors?:.*"
    r"|(?:version|rev(?:ision)?\.?|v) ?\d[\w.]*"
    rf"|(?:\w+day,? )?(?:\d\d?(?:st|nd|rd|th)? )?{_MONTH},? (?:\d\d?(?:st|nd|rd|th)?,? )?\d{{4}}"
)
GENRE = re.compile(
    r"(?:(?:technical|special|threat|research|security|intelligence|analysis)*"
    r"(?:report|whitepaper|paper|brief|advisory|alert|bulletin)|draft|confidential)\d*"
)


def set_banners_apart(paragraphs: Sequence[Paragraph], body: Font) -> None:
    """A caption heads nothing, and its marking is still read. A guide's sections keep theirs."""
    found = [
        p
        for p in paragraphs
        if p.role == "body" and _is_marking(p, paragraphs[0].page) and stands_out(p, body)
    ]
    colours = {tlp.named(label) for p in found for label in tlp.LABEL.finditer(p.text)}
    for paragraph in found:
        on_cover = paragraph.page == paragraphs[0].page != found[-1].page
        if len(colours) < 3 or (on_cover and found[1].page > paragraph.page):
            paragraph.role = "caption"


def _is_marking(paragraph: Paragraph, first: int) -> bool:
    text = paragraph.text
    notice = re.search(r"(?i)disclos|distribut|recipients|not (?:be )?share", text)
    return is_banner(text) or bool(paragraph.page == first and tlp.of_opening(text) and notice)


def mark_title(
    paragraphs: list[Paragraph], known: Collection[Paragraph], body: Font, stated: str
) -> int:
    """The first page's largest type is the title, if no other is like it. Give the cover's page."""
    if not paragraphs:
        return 0
    given = next((p for p in paragraphs if p.role == "title"), None)
    page = (given or paragraphs[0]).page
    opening = [p for p in paragraphs if p.page == page]
    words = sum(len(p.text.split()) for p in opening if _size(p) < LARGER * body.size)
    prose = any(p.boxed or (len(p.text.split()) > 5 and p.text.endswith(".")) for p in opening)
    later = paragraphs[-1].page - page
    cover = not prose and later > (words > COVER_WORDS / 5) and words < COVER_WORDS
    for paragraph in opening[:8]:
        is_imprint = paragraph.role == "body" and IMPRINT.fullmatch(paragraph.text)
        if is_imprint and paragraph not in known and stands_out(paragraph, body):
            paragraph.role = "caption"
    if given:
        return page if cover and page == 1 else 0
    title = _largest(opening, body, comparable(stated)) if page <= 2 else None
    if not title or title in known or (section_depth(title.text) and (not cover or later < 2)):
        return 0
    parts = _parts(title, opening, known)
    rivals = any(p not in parts and _size(p) >= _size(title) for p in paragraphs)
    if cover or (not rivals and opening.index(parts[0]) < 8):
        parts[0].role, parts[0].lines = "title", [line for p in parts for line in p.lines]
        for part in parts[1:]:
            paragraphs.remove(part)
        # A subtitle is set larger than the headings that follow.
        rest = max((_size(p) for p in paragraphs if p.page > page), default=math.inf)
        for paragraph in opening[opening.index(parts[-1]) + 1 :][:1]:
            if (
                paragraph.role == "body"
                and paragraph not in known
                and _size(paragraph) > 1.3 * rest
            ):
                paragraph.role = "caption"
    return page if cover else 0


def _size(paragraph: Paragraph) -> float:
    return main_font(paragraph.spans).size


def _largest(opening: list[Paragraph], body: Font, stated: str) -> Paragraph | None:
    """A word such as "Report" or the publisher's name may be larger than the title."""
    large = [p for p in opening if p.role == "body" and _size(p) >= 1.25 * body.size]
    for paragraph in large:
        alone = sum(_size(other) == _size(paragraph) for other in large) == 1
        if alone and (ornament := BULLET.match(paragraph.lines[0].text)):
            drop_prefix(paragraph.lines[0], ornament.end())
    titles = [p for p in large if not p.boxed and not p.rank and stands_out(p, body, TITLE_LINES)]
    return max(
        titles,
        key=lambda p: (
            comparable(p.text) == stated,
            not GENRE.fullmatch(comparable(p.text)),
            _size(p),
        ),
        default=None,
    )


def _parts(
    title: Paragraph, opening: list[Paragraph], known: Collection[Paragraph]
) -> list[Paragraph]:
    """A title's lines may be centred or widely spaced, or break after a colon."""
    parts = [title]
    for paragraph in opening[opening.index(title) + 1 :]:
        step = (paragraph.lines[0].baseline - parts[-1].lines[-1].baseline) / _size(title)
        alike = main_font(paragraph.spans) == main_font(title.spans) and paragraph.role == "body"
        if not alike or not 0 < step < 2.2 or paragraph in known or section_depth(paragraph.text):
            break
        parts.append(paragraph)
    return parts
