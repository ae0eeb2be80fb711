"""Scanned pages: unstructured's binding of Tesseract reads their words, with places and sizes."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median
from typing import TYPE_CHECKING, Any, NamedTuple

from outlinevec import tlp
from outlinevec.errors import UnreadableDocument, message_of
from outlinevec.reading.pdf.page import Font, Line, Page, Span
from outlinevec.telemetry import defaults_set

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PAGES = 200
MAX_PAGE_SECONDS = 300
MAX_PIXELS = 20_000_000
DPI = 300
FAMILY = "scanned"
# Tesseract's confidence, out of 100. What it finds in photographs mostly stays below this.
SURE = 60
MISREAD_RED = re.compile(r"\b[T7][LI1l|]P ?[:;.,]{1,2} ?R ?[EF] ?[DO0]\b")
LOOKALIKES = str.maketrans("OoIlitSsgq£¢", "0011115599fc")


class _Word(NamedTuple):
    """In pixels. `slope` and `baseline` are its line's, and the latter is taken at x = 0."""

    text: str
    left: float
    right: float
    baseline: float
    slope: float
    size: float
    confidence: float


def recognise(source: Any, page: Page) -> list[Line]:
    """The text in a picture of pdfium's page `source`, placed within the edges of `page`."""
    width, height = source.get_size()
    scale = min(DPI / 72, (MAX_PIXELS / max(width * height, 1)) ** 0.5)
    image = _dark_on_white(source.render(scale=scale, grayscale=True).to_pil(), scale)
    rows = _read(image, page.number)
    slope = median([word.slope for row in rows for word in row] or [0.0])
    pieces: list[Line] = []
    for row in rows:
        if not _is_sure(row) and not tlp.LABEL.search(_text(row)):
            continue
        size = row[0].size
        font = Font(max(size / scale, 1.0), False, False, False, FAMILY, 0)
        # The page is turned back by its skew.
        y = row[0].baseline + (row[0].slope - slope) * row[0].left
        for run in _runs(row):
            left, right = ((x + slope * y) / scale for x in (run[0].left, run[-1].right))
            spans = [Span(_text(run), font)]
            baseline = page.top + y / scale
            pieces.append(Line(spans, page.number, len(pieces), left, right, baseline, font))
    return pieces


def even_sizes(pages: Sequence[Page]) -> None:
    """Measured sizes waver from line to line, which would make headings of the body's lines."""

    def usual(pieces: list[Line]) -> float:
        return median([p.font.size for p in pieces for _ in p.text.split()] or [0.0])

    sizes = [usual([piece for page in pages for piece in page.pieces])]
    for page in pages:
        scanned = [piece for piece in page.pieces if piece.font.family == FAMILY]
        own = usual(scanned)
        for piece in scanned:
            size = own if abs(piece.font.size / own - 1) < 0.17 else piece.font.size
            near = [known for known in sizes if abs(size / known - 1) < 0.12]
            sizes += [] if near else [size]
            piece.font = piece.font._replace(size=round(near[0] if near else size, 1))
            piece.spans = [replace(span, font=piece.font) for span in piece.spans]


def _text(words: Sequence[_Word]) -> str:
    """With the letters put right that neither a hash nor a red banner can hold."""

    def digits(found: re.Match[str]) -> str:
        mended = found[0].translate(LOOKALIKES)
        return mended if re.fullmatch(r"[\da-fA-F]+", mended) else found[0]

    text = re.sub(r"[\w£¢]{24,}", digits, " ".join(word.text for word in words))
    return MISREAD_RED.sub(tlp.RED, text)


def _is_sure(words: Sequence[_Word]) -> bool:
    """A hash is no word, so Tesseract doubts it even where it is right."""
    sure = (w for w in words if w.confidence >= SURE or re.search(r"[\w./-]{16}", w.text))
    return sum(sum(map(str.isalnum, w.text)) for w in sure) > sum(len(w.text) for w in words) / 3


def _runs(row: list[_Word]) -> Iterator[list[_Word]]:
    start = 0
    for at in range(1, len(row) + 1):
        if at == len(row) or row[at].left - row[at - 1].right > 1.5 * row[at].size:
            yield row[start:at]
            start = at


def _dark_on_white(image: "Image", scale: float) -> "Image":
    """Tesseract misses text on a dark bar, and the standard TLP:RED banner is red on black."""
    import numpy as np
    from PIL.Image import fromarray
    from scipy import ndimage

    grey = np.array(image.convert("L"))
    shapes, _ = ndimage.label(grey < 170)
    for number, box in enumerate(ndimage.find_objects(shapes), 1):
        height, width = (side.stop - side.start for side in box)
        if height < 7 * scale or width < min(2 * height, 200 * scale):
            continue
        shape = shapes[box] == number
        bar = ndimage.binary_fill_holes(shape)
        if bar.mean() > 0.6 and shape.sum() > 0.55 * bar.sum():
            inside = ndimage.binary_erosion(bar, iterations=2)
            ink = np.abs(grey[box] - np.median(grey[box][bar])) * inside
            ink *= 255 / max(np.percentile(ink, 99), 40)
            grey[box] = np.where(ndimage.binary_dilation(bar), 255 - ink.clip(0, 255), grey[box])
    return fromarray(grey)


def _read(image: "Image", number: int) -> list[list[_Word]]:
    """A page that reads badly is tried on its sides and on its head."""
    import unstructured_pytesseract as tesseract

    best: tuple[int, list[list[_Word]]] = (-1, [])
    # The binding passes the page and its text through files, which others must not read.
    with tempfile.TemporaryDirectory() as folder, defaults_set({"OMP_THREAD_LIMIT": "1"}):
        shared, tempfile.tempdir = tempfile.tempdir, folder
        try:
            for angle in (0, 90, 270, 180):
                turned = image.rotate(angle, expand=True)
                turned.format = "PPM"  # which is not compressed, and so is quick
                hocr = tesseract.image_to_pdf_or_hocr(
                    turned, config=f"--dpi {DPI}", extension="hocr", timeout=MAX_PAGE_SECONDS
                )
                rows = list(_rows(hocr))
                sure = sum(len(w.text) for row in rows for w in row if w.confidence >= SURE)
                best = max(best, (sure, rows), key=lambda attempt: attempt[0])
                found = hocr.count(b"ocrx_word'")
                if found < 20 or sure > 2 * found:
                    break
        except RuntimeError as error:  # the binding's time-out is one too
            detail = f"Tesseract failed on page {number}: {message_of(error)}"
            raise UnreadableDocument("crashed", detail) from error
        finally:
            tempfile.tempdir = shared
    return best[1]


def _rows(hocr: bytes) -> Iterator[list[_Word]]:
    from lxml import etree

    def fields(node: Any) -> dict[str, list[float]]:
        pairs = (field.split() for field in node.get("title").split(";"))
        return {name: list(map(float, values)) for name, *values in pairs}

    for node in etree.fromstring(hocr).iterfind(".//{*}p/{*}span"):
        line = fields(node)
        if "baseline" not in line:  # it runs sideways
            continue
        (start, _, _, bottom), (slope, rise) = line["bbox"], line["baseline"]
        setting = bottom + rise - slope * start, slope, line["x_size"][0] / 0.93
        words = [("".join(map(str, word.itertext())).strip(), fields(word)) for word in node]
        if row := [
            _Word(text, word["bbox"][0], word["bbox"][2], *setting, word["x_wconf"][0])
            for text, word in words
            if text
        ]:
            yield row
