import io
import os

import pypdfium2
import pytest
from reportlab.lib.utils import ImageReader
from tests.reading.sheets import BOLD, Sheet, headings, prose, remapped, texts

from outlinevec.errors import UnreadableDocument
from outlinevec.reading import read_document
from outlinevec.reading.pdf import ocr
from outlinevec.reading.tesseract import lacking
from outlinevec_flows.diagnosis import host

needs_ocr = pytest.mark.skipif(
    bool(lacking()) and not os.environ.get("OUTLINEVEC_REQUIRE_SERVERS"), reason=lacking()
)
OPENING = (
    "The intruders came in through the mail server and stayed for a month. They read the plans "
    "of the new harbour, and sent them to a rented host every night."
)
SHIFTED = "".join(chr(ord(c) - 29) if c.isalpha() else c for c in OPENING.lower())


@pytest.fixture
def without_tesseract(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))


def memo(banner=None):
    sheet = Sheet()
    if banner:
        sheet.canvas.setFillColor(banner[1])
        sheet.canvas.rect(476, 745, 64, 17, stroke=0, fill=1)
        sheet.canvas.setFillColor(banner[0])
        sheet.at(480, 749, "TLP:RED", BOLD, 12)
        sheet.canvas.setFillColor("black")
    sheet.heading("Lantern in the ports", 22)
    sheet.heading("Summary", 15)
    sheet.paragraph(OPENING)
    return sheet


def scan(original, onto=None, angle=0.0):
    page = pypdfium2.PdfDocument(io.BytesIO(original.data()))[0]
    picture = page.render(scale=200 / 72).to_pil().rotate(angle, 2, fillcolor="white")
    sheet = onto or Sheet()
    sheet.canvas.drawImage(ImageReader(picture), 0, 0, 612, 792)
    return sheet


def typed():
    sheet = Sheet()
    sheet.paragraph(prose(1))
    sheet.page()
    return sheet


@needs_ocr
@pytest.mark.parametrize("angle", [0.8, 180])
def test_a_scan_is_read_with_its_structure(angle):
    document = read_document(scan(memo(), angle=angle).data(), "a.pdf")
    assert texts(document) == ["Lantern in the ports", "Summary", OPENING]
    assert (headings(document), document.unread) == ([(1, "Summary")], ())


@needs_ocr
@pytest.mark.parametrize("colours", [("#ff2b2b", "black"), ("white", "red"), ("red", "white")])
def test_the_banner_of_a_scanned_page_among_typed_ones_marks_the_document(colours):
    document = read_document(scan(memo(colours), typed()).data(), "a.pdf")
    assert document.marking == "TLP:RED"
    assert texts(document, "body")[-1] == OPENING


def test_without_ocr_a_scan_is_refused_with_the_remedy(without_tesseract):
    sheet = scan(memo())
    sheet.at(72, 20, "Copy 000123, made for the records of the harbour office | TLP:RED")
    with pytest.raises(UnreadableDocument, match=r"scanned: .*TLP:RED.*install .*Tesseract"):
        read_document(sheet.data(), "a.pdf")
    with pytest.raises(host.CheckWarning, match=r"scanned PDFs, install .*Tesseract"):
        host.ocr()


def test_too_long_a_scan_is_refused_before_any_page_is_read(monkeypatch):
    monkeypatch.setattr(ocr, "MAX_PAGES", 0)
    with pytest.raises(UnreadableDocument, match="at most 0 pages"):
        read_document(scan(memo()).data(), "a.pdf")


def test_without_ocr_the_lost_pages_are_named(without_tesseract):
    sheet = scan(memo())
    sheet.page()
    sheet.paragraph(prose(1))
    sheet.page()
    sheet.paragraph(SHIFTED * 2)
    document = read_document(sheet.data(), "a.pdf")
    assert texts(document) == [prose(1)]
    assert document.unread == (
        "pages that need OCR (1)",
        "pages whose text layer is too damaged to mend (3)",
    )


@pytest.mark.parametrize(
    ("line", "font"),
    [("✁✂✃✄" * 15, "ZapfDingbats"), ("!\"#$%&'(#)*+,&-.#/0 12$3&!4#(5", "Times-Roman")],
)
def test_a_damaged_text_layer_is_refused(without_tesseract, line, font):
    sheet = Sheet()
    for _ in range(6):
        sheet.line(line, font)
    with pytest.raises(UnreadableDocument, match=r"unreadable: .* too damaged to mend"):
        read_document(sheet.data(), "a.pdf")


@needs_ocr
def test_a_damaged_text_layer_is_read_from_its_picture():
    sheet = memo()
    sheet.paragraph(OPENING)
    shifted = {c: chr(ord(c) - 29) for c in "abcdefghijklmnopqrstuvwxyz"}
    assert texts(remapped(sheet, shifted), "body") == [OPENING] * 2
