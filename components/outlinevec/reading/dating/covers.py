"""The date of a PDF or an Office file: on its cover, in its byline, or in its own address."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple

from outlinevec.document import Block, Document
from outlinevec.reading.dating.bylines import Rank, Stated, byline_day, is_prose, stated_in
from outlinevec.sources.dates import published_day

_FRONT_PAGES = 3
_AUTHORING = re.compile("(?i)word|powerpoint|indesign|quark|tex|writer|impress|pages|keynote")
_BROWSER = re.compile("(?i)safari|mozilla|firefox|chrom|edge|wkhtml|webkit|cairo|print to pdf")
_PRINTED_MARGIN = re.compile(
    r"(?:https?|file)://\S+.{0,40}\b\d+ ?(?:/|of) ?\d+|^(?:https?|file)://"
)
_SIGN_OFF = re.compile(r"(?:This entry was p|P)(?:osted|ublished) (?:on|by|in)\b")
_ADDRESS = re.compile(r"https?://[^\s()]{1,300}?/(20\d\d)/(\d\d)/(?:(\d\d)/)?([\w.-]+)")
_PICTURE = re.compile(r"(?i)\.(?:png|jpe?g|gif)$")


class _Making(NamedTuple):
    """A PDF's metadata. A printed page's `day` is that of its printing."""

    program: str = ""
    day: datetime | None = None


def with_date(document: Document, data: bytes) -> Document:
    day = None if document.date else document_day(document, data)
    return replace(document, date=day.date().isoformat()) if day else document


def document_day(document: Document, data: bytes) -> datetime | None:
    is_pdf = b"%PDF-" in data[:1024]
    made = _making(data) if is_pdf else _Making()
    blocks = [block for block in document.blocks if block.role not in ("code", "footnote")]
    margins = [one.text for one in document.running]
    front = [block.text for block in blocks if block.page == 1]
    is_printed = is_pdf and bool(
        _BROWSER.search(made.program)
        or any(map(_PRINTED_MARGIN.search, margins))
        or any(re.search(r"^(?:Page )?1 ?(?:/|of) ?\d+$|://\S+ 1/\d+$", line) for line in front)
    )
    is_authored = not is_printed and bool(_AUTHORING.search(made.program))

    def is_own(one: Stated) -> bool:
        """The browser's margins and the site's masthead show the day of printing."""
        if is_authored or one.rank in (Rank.PUBLISHED, Rank.SIGNED):
            return True
        is_today = one.day and made.day and abs(one.day - made.day) <= timedelta(days=1)
        return not (
            (is_printed and one.in_figures) or (is_today and (is_printed or one.in_figures))
        )

    for lines in _front_pages(blocks):
        if day := byline_day(lines, is_own, cover=not is_printed):
            return day
    if is_authored:
        return byline_day(["…", *margins]) or _as_made(made, [*front, *margins])
    lines = [block.text for block in blocks]
    addresses = " ".join([*margins, data.decode("latin-1") if is_printed else ""])
    return _signed_off(lines) or _by_address([document.title, *lines[:1]], addresses, made)


def _making(data: bytes) -> _Making:
    import pypdfium2

    with closing(pypdfium2.PdfDocument(data)) as pdf:
        try:
            program, created = map(pdf.get_metadata_value, ("Creator", "CreationDate"))
        except UnicodeDecodeError:
            return _Making()
    return _Making(program, published_day(created.removeprefix("D:")[:8]))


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


def _signed_off(lines: Sequence[str]) -> datetime | None:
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
