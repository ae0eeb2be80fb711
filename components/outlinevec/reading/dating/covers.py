"""The date of a PDF or an Office file: on its cover, in its byline, or in its own address."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import groupby
from statistics import median
from typing import NamedTuple

from outlinevec.document import Block, Document
from outlinevec.reading.dating.bylines import (
    Rank,
    Stated,
    byline_day,
    headline_day,
    is_prose,
    likeness,
    stated_in,
)
from outlinevec.sources.dates import published_day

_FRONT_PAGES = 3
_BEFORE_A_TITLE, _BEFORE_THE_HEADLINE = 5, 500  # blocks, on a cover and on a site's page
_AUTHORING = re.compile(
    r"(?i)\b(?:word|powerpoint|indesign|quarkxpress|(?:la)?tex|keynote)\b|^(?:writer|impress|pages)$"
)
_BROWSER = re.compile("(?i)safari|mozilla|firefox|chrom|edge|wkhtml|webkit|print to pdf")
_OWN_ADDRESS = re.compile(r"(?:https?|file)://[^\s/]*/\S")
_FIRST_OF = re.compile(r"(?:^|://\S+ )(?:Page )?1 ?(?:/|of) ?\d+\b")
_SIGN_OFF = re.compile(r"(?:This entry was p|P)(?:osted|ublished) (?:on|by|in)\b")
_ADDRESS = re.compile(r"https?://[^\s()]{1,300}?/(20\d\d)/(\d\d)/(?:(\d\d)/)?([\w.-]+)")
_PICTURE = re.compile(r"(?i)\.(?:png|jpe?g|gif)$")


class _Making(NamedTuple):
    """A PDF's metadata. A printed page's `day` is that of its printing."""

    program: str = ""
    day: datetime | None = None

    def may_be(self, one: Stated) -> bool:
        """Whether a date without a label may be that day's, in some time zone."""
        if one.rank <= Rank.SIGNED or one.is_month or not (one.day and self.day):
            return False
        return abs(one.day - self.day) <= timedelta(days=1)


def with_date(document: Document, data: bytes) -> Document:
    day = None if document.date else document_day(document, data)
    return replace(document, date=day.date().isoformat()) if day else document


def document_day(document: Document, data: bytes) -> datetime | None:
    is_pdf = b"%PDF-" in data[:1024]
    made = _making(data) if is_pdf else _Making()
    blocks = list(_text_blocks(document))
    margins = [one.text for one in document.running]
    front = [block.text for block in blocks if block.page == 1]
    if _AUTHORING.search(made.program):
        day = _on_cover(blocks, lambda _: True) or byline_day(["…", *margins])
        return day or _as_made(made, [*front, *margins])
    signs = *map(_OWN_ADDRESS.search, margins), *map(_FIRST_OF.search, front)
    if is_pdf and (_BROWSER.search(made.program) or any(signs)):
        day = _in_print(blocks, document.title, made)
        titles = [document.title, *(block.text for block in blocks[:1])]
        return day or _by_address(titles, " ".join([*margins, data.decode("latin-1")]), made)
    return _on_cover(blocks, lambda one: not (one.in_figures and made.may_be(one)))


def _text_blocks(document: Document) -> Iterator[Block]:
    """A title in a typewriter's font is read as a listing."""
    for at, block in enumerate(document.blocks):
        if block.role == "code" and at < 3:
            yield from (
                replace(block, text=line.strip()) for line in block.text.split("\n") if line.strip()
            )
        elif block.role not in ("code", "footnote"):
            yield block


def _on_cover(blocks: Sequence[Block], is_own: Callable[[Stated], bool]) -> datetime | None:
    days = (byline_day(lines, is_own, cover=True) for lines in _front_pages(blocks))
    return next(filter(None, days), None)


def _in_print(blocks: Sequence[Block], title: str, made: _Making) -> datetime | None:
    """The margins and the masthead show the day of printing, and menus have other posts' dates."""

    def is_own(one: Stated) -> bool:
        return one.rank <= Rank.SIGNED or not (one.in_figures or made.may_be(one))

    if (at := _headline(blocks, title)) is not None:
        lines = [block.text for block in blocks]
        # Just under the headline, it may well be the day on which the page was printed too.
        day = headline_day(lines[:at], lines[at:], is_own) or byline_day(
            lines[at : at + 3], lambda one: not (one.in_figures and made.may_be(one))
        )
        if day or at > _BEFORE_A_TITLE:
            return day or _signed_off(blocks)
    day = _on_cover(blocks, lambda one: is_own(one) and one.rank is not Rank.BESIDE)
    return day or _signed_off(blocks)


def _making(data: bytes) -> _Making:
    import pypdfium2

    with closing(pypdfium2.PdfDocument(data)) as pdf:
        try:
            program, created = map(pdf.get_metadata_value, ("Creator", "CreationDate"))
        except UnicodeDecodeError:
            return _Making()
    return _Making(program, published_day(created.removeprefix("D:")[:8]))


def _headline(blocks: Sequence[Block], title: str) -> int | None:
    """The largest block that repeats the page's title, or else the largest of several words."""
    sizes = [block.style.size or 0 for block in blocks[:_BEFORE_THE_HEADLINE]]
    usual = median(sizes or [0])
    large = [at for at, size in enumerate(sizes) if size > usual and " " in blocks[at].text]
    name = max(re.split(r" [|–—«»-] ", title), key=len)
    alike = [at for at in large if max(likeness(blocks[at].text, n) for n in (name, title)) > 0.6]
    wordy = [at for at in large if blocks[at].text.count(" ") > 1]
    return max(alike or wordy, key=sizes.__getitem__, default=None)


def _front_pages(blocks: Sequence[Block]) -> Iterator[list[str]]:
    """The cover, and the title pages that follow it before the text begins."""
    for page, group in groupby(blocks, lambda block: block.page or 1):
        lines = [block.text for block in group]
        if page > _FRONT_PAGES:
            return
        yield lines
        if sum(map(is_prose, lines)) > 1 or sum(len(line) for line in lines) > 1000:
            return


def _as_made(made: _Making, cover: Sequence[str]) -> datetime | None:
    """The day on which its author's program wrote it, if the cover gives just that year."""
    short = " ".join(line for line in cover if not is_prose(line))
    years = re.findall(r"(?<![\w-])(?:\d{4}[-–])?((?:19|20)\d\d)(?![\w-])", short)
    return made.day if made.day and max(years, default="") == str(made.day.year) else None


def _signed_off(blocks: Sequence[Block]) -> datetime | None:
    lines = (block.text for block in blocks)
    days = {one.day for line in filter(_SIGN_OFF.match, lines) for one in stated_in(line)}
    return days.pop() if len(days) == 1 else None


def _by_address(titles: Sequence[str], addresses: str, made: _Making) -> datetime | None:
    """A post's own address has its date. Or it appeared between its pictures and its printing."""
    names = [_words(re.split(r" [|–-] ", title)[0]) for title in titles]
    pictures = set()
    for year, month, day, name in _ADDRESS.findall(addresses):
        if _PICTURE.search(name):
            pictures.add(published_day(f"{year}-{month}-1"))
        elif (words := _words(name.partition(".")[0])) and words in names:
            return published_day(f"{year}-{month}-{day or 1}")
    return pictures.pop() if made.day and pictures == {made.day.replace(day=1)} else None


def _words(title: str) -> set[str]:
    """Those that an address keeps."""
    return set(re.findall(r"[a-z]{4,}|\d+", re.sub("['’]", "", title.lower())))
