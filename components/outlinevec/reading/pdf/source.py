"""Open a PDF with pdfium, and take out its title, pages and bookmarks, or say why it is refused."""

from contextlib import closing
from ctypes import byref, c_float, c_int, create_string_buffer
from dataclasses import dataclass
from functools import partial
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from outlinevec import limits
from outlinevec.errors import UnreadableDocument
from outlinevec.reading import banners
from outlinevec.reading.pdf.drawing import read_drawing
from outlinevec.reading.pdf.glyphs import (
    LIGATURES,
    SLANTING,
    Hotspot,
    gather,
    read_glyphs,
    reading_turn,
    upright,
)
from outlinevec.reading.pdf.page import Bookmark, Destination, Page

# A scan may still carry a stamp or a page number as text.
STAMP_CHARACTERS = 40


@dataclass(frozen=True, slots=True)
class Source:
    title: str
    pages: list[Page]
    bookmarks: list[Bookmark]

    def unread(self) -> tuple[str, ...]:
        """The cover is often a picture, and says little."""
        numbers = [str(page.number) for page in self.pages[1:] if _is_picture(page)]
        return (f"pages that need OCR ({', '.join(numbers):.200})",) if numbers else ()


def open_pdf(data: bytes) -> Source:
    # pdfium rebuilds what it can of a file that is cut short, which would lose text in silence.
    if b"%PDF" in data[:1024] and data.rfind(b"%%EOF") <= data.rfind(b"endobj"):
        raise UnreadableDocument("truncated", "the PDF has no end marker; fetch it again")
    try:
        with closing(pypdfium2.PdfDocument(data)) as pdf:
            if len(pdf) > limits.MAX_PAGES:
                raise UnreadableDocument(
                    "too many pages", f"{len(pdf)} pages, and the limit is {limits.MAX_PAGES}"
                )
            pages = [_page(pdf, index) for index in range(len(pdf))]
            source = Source(_title(pdf), pages, _bookmarks(pdf))
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise UnreadableDocument(
                "encrypted", "the PDF needs a password; save a copy without one"
            ) from error
        raise UnreadableDocument("damaged", f"the PDF cannot be opened: {error}") from error
    _require_text(pages)
    return source


def _is_picture(page: Page) -> bool:
    return page.pictured and sum(len(line.text) for line in page.lines) < STAMP_CHARACTERS


def _require_text(pages: list[Page]) -> None:
    if sum(map(_is_picture, pages)) > 0.9 * len(pages):
        stamp = banners.of_margins(line.text for page in pages for line in page.lines)
        marked = f", stamped {stamp}," if stamp else ""
        raise UnreadableDocument(
            "scanned",
            f"the PDF's pages are pictures{marked} with no text layer; run OCR on it first",
        )
    if not any(line.text for page in pages for line in page.lines):
        raise UnreadableDocument("empty", "the PDF's pages hold no text")
    text = "".join(line.text for page in pages for line in page.pieces)
    if text.count("•") + text.count("\ufffd") > max(STAMP_CHARACTERS, len(text) / 2):
        raise UnreadableDocument(
            "unreadable", "the PDF's fonts do not say which letters they draw; run OCR on it first"
        )


def _title(pdf: Any) -> str:
    length = pdfium.FPDF_GetMetaText(pdf, b"Title\0", None, 0)
    buffer = create_string_buffer(length)
    pdfium.FPDF_GetMetaText(pdf, b"Title\0", buffer, length)
    return _decoded(buffer.raw)


def _decoded(raw: bytes) -> str:
    text = raw.decode("utf-16-le", "ignore").translate(LIGATURES)
    return " ".join(text.replace("\0", " ").split())


def _page(pdf: Any, index: int) -> Page:
    with closing(pdf[index]) as page, closing(page.get_textpage()) as text_page:
        glyphs = read_glyphs(text_page.raw, _hotspots(pdf, page))
        turn = reading_turn(glyphs)
        horizontal, vertical, panel_tops, area = read_drawing(page.raw, partial(upright, turn))
        left, bottom, right, top = page.get_bbox()
        drawn = pdfium.FPDFPage_CountObjects(page) > 0
    pictured = area > 0.4 * (right - left) * (top - bottom) or (drawn and not glyphs)
    edges = sorted((upright(turn, left, bottom)[1], upright(turn, right, top)[1]))
    number = index + 1
    pieces = gather([glyph for glyph in glyphs if glyph.turn == turn], number, vertical)
    turned = gather([glyph for glyph in glyphs if turn != glyph.turn < SLANTING], number, ())
    slanting = gather([glyph for glyph in glyphs if glyph.turn >= SLANTING], number, ())
    return Page(
        number,
        edges[0],
        edges[1],
        pieces,
        turned,
        slanting,
        horizontal,
        vertical,
        panel_tops,
        pictured,
    )


def _hotspots(pdf: Any, page: Any) -> list[Hotspot]:
    hotspots = []
    position, link, box = c_int(0), pdfium.FPDF_LINK(), pdfium.FS_RECTF()
    while pdfium.FPDFLink_Enumerate(page, position, byref(link)):
        action = pdfium.FPDFLink_GetAction(link)
        kind = pdfium.FPDFAction_GetType(action) if action else pdfium.PDFACTION_GOTO
        target: str | Destination | None = None
        if kind == pdfium.PDFACTION_URI:
            buffer = create_string_buffer(pdfium.FPDFAction_GetURIPath(pdf, action, None, 0))
            pdfium.FPDFAction_GetURIPath(pdf, action, buffer, len(buffer))
            target = buffer.value.decode("utf-8", "replace").strip()
        elif kind == pdfium.PDFACTION_GOTO:
            target = _destination(pdf, pdfium.FPDFLink_GetDest(pdf, link))
        if target and pdfium.FPDFLink_GetAnnotRect(link, box):
            left, right = sorted((box.left, box.right))
            bottom, top = sorted((box.bottom, box.top))
            hotspots.append(Hotspot(left, bottom, right, top, target))
    return hotspots


def _destination(pdf: Any, raw: Any) -> Destination | None:
    index = pdfium.FPDFDest_GetDestPageIndex(pdf, raw) if raw else -1
    if index < 0:
        return None
    has_x, has_y, has_zoom, x, y, zoom = c_int(), c_int(), c_int(), c_float(), c_float(), c_float()
    if pdfium.FPDFDest_GetLocationInPage(raw, has_x, has_y, has_zoom, x, y, zoom) and has_y.value:
        return Destination(index + 1, -y.value)
    mode, view = pypdfium2.PdfDest(raw, pdf).get_view()
    by_top = mode in (pdfium.PDFDEST_VIEW_FITH, pdfium.PDFDEST_VIEW_FITBH) and view
    return Destination(index + 1, -view[0] if by_top else None)


def _bookmarks(pdf: Any) -> list[Bookmark]:
    bookmarks = []
    for mark in pdf.get_toc():
        length = pdfium.FPDFBookmark_GetTitle(mark, None, 0)
        buffer = create_string_buffer(length)
        pdfium.FPDFBookmark_GetTitle(mark, buffer, length)
        destination = _destination(pdf, pdfium.FPDFBookmark_GetDest(pdf, mark))
        bookmarks.append(Bookmark(_decoded(buffer.raw), mark.level + 1, destination))
    return bookmarks
