"""Pages printed from a browser: the site's menus and sidebars are set apart from the article.

What is set apart stays in the document as a caption, which governs nothing.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, groupby

from outlinevec import tlp
from outlinevec.document import RunningText
from outlinevec.reading.pdf.page import LARGER, Font, Line, Page, Paragraph, comparable, main_font
from outlinevec.reading.pdf.prominence import stands_out

BROWSER = re.compile(
    r"(?i)safari|chrom(?:e|ium)|firefox|mozilla|opera\b|wkhtml|phantomjs|skia/pdf m\d+$"
)
PAGE_ADDRESS = re.compile(r"(?:https?|file)://\S*/\S")
WIDGET = re.compile(
    r"(?i)(?:(?:share|like|rate|print|tweet)(?: (?:this|it|on)\b.*)?|(?:subscribe|sign up)\b.*"
    r"|follow(?: us.*)?|(?:related|recent|latest|popular|featured|top|more)"
    r"(?: (?:blog )?(?:posts?|articles?|stories|news|content|comments))?|categories|archives?"
    r"|tags|search(?: .*)?|(?:main )?menu|navigation|newsletter|blog|home|advertisement)\W*"
)
PROSE_EMS, PROSE_WORDS = 20, 25
FEWEST_LINES = 4


def is_printed(maker: str, title: str, running: Sequence[RunningText]) -> bool:
    """A browser names itself, or prints the page's address, or leaves the site's name behind."""
    margins = (PAGE_ADDRESS.match(one.text) for one in running)
    return bool(BROWSER.search(maker)) or " | " in title or any(margins)


def drop_fixed(pages: Sequence[Page]) -> list[str]:
    """Take off the bars and banners that stay in the window, and so lie on every page."""

    def place(piece: Line) -> tuple[str, int, int]:
        return piece.text, round(piece.left), round(piece.baseline)

    counts = Counter(place(piece) for page in pages for piece in page.pieces)
    fixed = {key for key, count in counts.items() if count >= max(3, 0.7 * len(pages))}
    fixed = {key for key in fixed if any(map(str.isalpha, key[0]))}
    texts = []
    for page in pages:
        texts += [piece.text for piece in page.pieces if place(piece) in fixed]
        page.pieces = [piece for piece in page.pieces if place(piece) not in fixed]
    return list(dict.fromkeys(texts))


def take_sidebars(pages: Sequence[Page], body: Font, printed: bool) -> list[list[Line]]:
    """Take off each page the narrow strips beside its article, and return their pieces."""
    prose = [[p for p in page.pieces if _is_prose(p, body)] for page in pages]
    if not (everywhere := [piece for pieces in prose for piece in pieces]):
        return [[] for _ in pages]
    lefts, rights = sorted(p.left for p in everywhere), sorted(p.right for p in everywhere)
    sidebars: list[list[Line]] = [[] for _ in pages]
    # A web page's text may widen where its sidebar ends, so its narrower lines are tried too.
    for rank in (len(lefts) // 2, len(lefts) // 5)[: 1 + printed]:
        left, right = lefts[-1 - rank], rights[rank]
        for page, article, taken in zip(pages, prose, sidebars, strict=True):
            for run in _strips(page, left - body.size / 2, right + body.size / 2):
                if _is_sidebar(run, page, article, body, printed):
                    taken += run
            page.pieces = [piece for piece in page.pieces if piece not in taken]
    return sidebars


def _strips(page: Page, left: float, right: float) -> Iterator[list[Line]]:
    """What lies outside these edges and is drawn in one go, unlike cells or a margin's headings."""
    drawn = sorted(page.pieces, key=lambda piece: piece.order)
    for side in ({p for p in drawn if p.right < left}, {p for p in drawn if p.left > right}):
        runs = [list(run) for outside, run in groupby(drawn, side.__contains__) if outside]
        if runs and max(map(len, runs)) >= len(side) / 2:
            for run in runs:
                width = max(p.right for p in run) - min(p.left for p in run)
                if len(run) >= FEWEST_LINES and width < 0.65 * (right - left):
                    yield run


def _is_prose(piece: Line, body: Font) -> bool:
    in_body_type = abs(piece.font.size - body.size) < 0.06 * body.size
    return in_body_type and piece.ems > PROSE_EMS and piece.text.count(" ") > 3


def _is_sidebar(run: list[Line], page: Page, prose: list[Line], body: Font, printed: bool) -> bool:
    top, bottom = min(piece.top for piece in run), max(piece.bottom for piece in run)
    left, right = min(piece.left for piece in run), max(piece.right for piece in run)
    level = [p for p in page.pieces if top < p.baseline < bottom and p not in run]
    if sum(p.left < right and left < p.right for p in level) > len(run) / 4:
        return False
    beside = sum(piece in prose for piece in level)
    if printed:  # beside a table's last column stand its other cells
        return bottom - top > 3 * body.size and (beside >= 2 or len(level) < len(run) / 2)
    plain = sum(p.font.size < LARGER * body.size and not p.font.bold for p in run)
    return plain >= len(run) / 2 and beside >= 2


def set_article_apart(paragraphs: list[Paragraph], title: str, body: Font) -> Paragraph | None:
    """Leave no heading above the headline, or in a widget within the article. Give the headline."""
    words = [len(p.text.split()) if p.role == "body" and not _is_link(p) else 0 for p in paragraphs]
    read = list(accumulate(count * (count >= PROSE_WORDS) for count in words))
    if not read or not read[-1]:
        return None
    start, end = (next(at for at, n in enumerate(read) if n > s * read[-1]) for s in (0.2, 0.7))
    marked = [p for p in paragraphs[:end] if p.role == "body" and stands_out(p, body)]
    early = [p for p in paragraphs[:start] if p in marked]
    *parts, site = map(comparable, re.split(r" [-|–—·»] ", title))
    if len(site) < sum(map(len, parts)):
        early = [p for p in early if comparable(p.text) != site]
    headline = _headline(early, marked, comparable(title))
    for at, paragraph in enumerate(paragraphs[:end]):
        if paragraph in marked and paragraph is not headline:
            below = paragraphs[at + 1 : at + 4]
            menu = all(_is_link(p) and not re.search(r"\w[./]\w", p.text) for p in below)
            if WIDGET.fullmatch(paragraph.text) or (menu and at < start):
                paragraph.role = "caption"
    if headline:
        above = paragraphs[: paragraphs.index(headline)]
        kept = [p for p in above if not _is_link(p) or re.search(r"\d{4}", p.text)]
        for paragraph in kept:
            if paragraph.role == "body" and len(paragraph.text.split()) < PROSE_WORDS:
                paragraph.role = "caption"
        paragraphs[: len(above)] = kept
        headline.role = "title"
    return headline


def _headline(early: list[Paragraph], marked: list[Paragraph], title: str) -> Paragraph | None:
    """What repeats the most of the page's title, or else is set larger than any other heading."""

    def repeated(paragraph: Paragraph) -> int:
        key = comparable(paragraph.text)
        size = SequenceMatcher(None, key, title, autojunk=False).find_longest_match().size
        return size if size >= max(0.3 * len(title), min(0.6 * len(key), 20)) else 0

    def size(paragraph: Paragraph) -> float:
        return main_font(paragraph.spans).size

    best = max(reversed(early), key=lambda p: (repeated(p), size(p)), default=None)
    if best and not repeated(best) and sum(size(p) >= size(best) for p in marked) > 1:
        return None
    return best


def _is_link(paragraph: Paragraph) -> bool:
    spans = [span for span in paragraph.spans if any(map(str.isalpha, span.text))]
    return bool(spans) and all(s.link for s in spans) and not tlp.LABEL.search(paragraph.text)
