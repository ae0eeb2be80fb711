"""Open a PDF with pdfium, and take out its title, pages and bookmarks, or say why it is refused."""

from contextlib import closing
from ctypes import byref, c_float, c_int, create_string_buffer
from dataclasses import dataclass
from functools import partial
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from outlinevec import limits, tlp
from outlinevec.errors import UnreadableDocument
from outlinevec.reading import banners, tesseract
from outlinevec.reading.pdf import ocr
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
from outlinevec.reading.pdf.mending import is_garbled, mend_ligatures
from outlinevec.reading.pdf.page import Bookmark, Destination, Line, Page, comparable

# A scan may still carry a stamp or a page number as text.
STAMP_CHARACTERS = 40
FEWEST_WORDS = 5


@dataclass(frozen=True, slots=True)
class Source:
    """`maker` names the programs that wrote the file. `unread` is as a Document's."""

    title: str
    maker: str
    pages: list[Page]
    bookmarks: list[Bookmark]
    unread: tuple[str, ...]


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
            mend_ligatures(pages)
            unread = _read_pictures(pdf, pages)
            maker = f"{_property(pdf, b'Creator')} {_property(pdf, b'Producer')}"
            source = Source(_property(pdf, b"Title"), maker, pages, _bookmarks(pdf), unread)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise UnreadableDocument(
                "encrypted", "the PDF needs a password; save a copy without one"
            ) from error
        raise UnreadableDocument("damaged", f"the PDF cannot be opened: {error}") from error
    if not any(line.text for page in pages for line in page.lines):
        raise UnreadableDocument("empty", "the PDF's pages hold no text")
    return source


def _is_picture(page: Page) -> bool:
    margin = 0.1 * (page.bottom - page.top)
    inner = [p for p in page.pieces if page.top + margin < p.baseline < page.bottom - margin]
    within, in_all = (sum(len(line.text) for line in lines) for lines in (inner, page.lines))
    return page.pictured and within < STAMP_CHARACTERS and in_all < 5 * STAMP_CHARACTERS


def _read_pictures(pdf: Any, pages: list[Page]) -> tuple[str, ...]:
    """Give OCR the pages that are scanned or garbled, and name those that stay unread."""
    garbled = [page for page in pages if is_garbled(page)]
    scanned = [page for page in pages if _is_picture(page) and page not in garbled]
    stamp = banners.of_margins(line.text for page in scanned + garbled for line in page.lines)
    for page in garbled:
        page.pieces = [piece for piece in page.pieces if banners.is_banner(piece.text)]
    if not (wanted := scanned + garbled):
        return ()
    remedy = tesseract.lacking()
    if len(wanted) > ocr.MAX_PAGES:
        remedy = f"split the file, since OCR takes at most {ocr.MAX_PAGES} pages of one"
    if not remedy:
        for page in wanted:
            with closing(pdf[page.number - 1]) as source:
                found = [p for p in ocr.recognise(source, page) if not _is_typed(p, page)]
            # Among typed pages, a picture with a word or two in it is a logo or a photograph.
            words = sum(len(word) > 3 for piece in found for word in piece.text.split())
            is_text = words >= FEWEST_WORDS or len(wanted) > len(pages) / 2
            page.pieces += [piece for piece in found if is_text or tlp.LABEL.search(piece.text)]
        ocr.even_sizes(pages)
        # The cover is often a picture that says nothing.
        lost = [p for p in wanted if not p.pieces and (p.number > 1 or p in garbled)]
        return _named("pages in which OCR found no text", lost)
    if len(wanted) > 0.9 * len(pages):
        marked = f", stamped {stamp}," if stamp else ""
        if len(garbled) > len(scanned):
            fault = f"the PDF's text layer{marked} is too damaged to mend"
            raise UnreadableDocument("unreadable", f"{fault}; to read it by OCR, {remedy}")
        fault = f"the PDF's pages are pictures{marked} with no text layer"
        raise UnreadableDocument("scanned", f"{fault}; to read them by OCR, {remedy}")
    return (
        *_named("pages that need OCR", scanned),
        *_named("pages whose text layer is too damaged to mend", garbled),
    )


def _is_typed(piece: Line, page: Page) -> bool:
    """A stamp is in the picture as well as in the text layer."""
    return any(comparable(piece.text) in comparable(line.text) for line in page.lines)


def _named(kind: str, pages: list[Page]) -> tuple[str, ...]:
    numbers = ", ".join(str(page.number) for page in pages)
    return (f"{kind} ({numbers:.200})",) if numbers else ()


def _property(pdf: Any, name: bytes) -> str:
    length = pdfium.FPDF_GetMetaText(pdf, name, None, 0)
    buffer = create_string_buffer(length)
    pdfium.FPDF_GetMetaText(pdf, name, buffer, length)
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
