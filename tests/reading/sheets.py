"""Small PDFs made for a test, and ways to look at what was read from them."""

import io
import random
import textwrap

import pytest
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, NameObject
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import (
    SimpleDocTemplate,
)

from outlinevec.errors import UnreadableDocument
from outlinevec.reading import read_document
from outlinevec.reading.pdf import read_pdf
from outlinevec.structure import annotate_document

BOLD = "Helvetica-Bold"
STYLES = getSampleStyleSheet()
WORDS = ["loader", "beacon", "server", "traffic", "payload", "registry", "domain", "key", "host"]


def prose(seed, sentences=3):
    rng = random.Random(seed)
    return " ".join(f"The {' '.join(rng.choices(WORDS, k=9))}." for _ in range(sentences))


class Sheet:
    """Writes down a letter page, a line at a time."""

    def __init__(self, **options):
        self.buffer = io.BytesIO()
        self.canvas = Canvas(self.buffer, pagesize=(612, 792), **options)
        self.y = 700

    def at(self, x, y, text, font="Helvetica", size=10):
        self.canvas.setFont(font, size)
        self.canvas.drawString(x, y, text)

    def line(self, text, font="Helvetica", size=10, x=72):
        self.at(x, self.y, text, font, size)
        self.y -= size * 1.3

    def runs(self, *runs):
        """One line of (text, font, size, rise)."""
        x = 72
        for text, font, size, rise in runs:
            self.at(x, self.y + rise, text, font, size)
            x += self.canvas.stringWidth(text, font, size)
        self.y -= 13

    def paragraph(self, text):
        for line in textwrap.wrap(text, 95):
            self.line(line)
        self.y -= 8

    def heading(self, text, size=14, font=BOLD):
        self.y -= 6
        self.line(text, font, size)
        self.y -= 4

    def page(self):
        self.canvas.showPage()
        self.y = 700

    def data(self):
        self.canvas.save()
        return self.buffer.getvalue()

    def read(self):
        return read_pdf(self.data())


def flowed(story):
    buffer = io.BytesIO()
    SimpleDocTemplate(buffer).build(story)
    return read_pdf(buffer.getvalue())


def texts(document, role=None):
    return [block.text for block in document.blocks if role in (None, block.role)]


def headings(document):
    return [(block.level, block.text) for block in document.blocks if block.role == "heading"]


def governors(document, start):
    annotation = annotate_document(document, "report.pdf")
    index = next(s.index for s in annotation.sentences if s.text.startswith(start))
    return {(edge.kind, edge.text) for edge in annotation.dependencies if edge.target == index}


def refusal(data):
    with pytest.raises(UnreadableDocument) as error:
        read_document(data, "report.pdf")
    return error.value.reason


def remapped(sheet, wrong):
    """Read a sheet whose fonts say that some of their glyphs are other characters."""
    rows = [
        f"<{code:02x}> <{wrong.get(chr(code), chr(code)).encode('utf-16-be').hex()}>"
        for code in range(32, 127)
    ]
    table = DecodedStreamObject()
    table.set_data(f"begincmap {len(rows)} beginbfchar {' '.join(rows)} endbfchar endcmap".encode())
    writer, buffer = PdfWriter(io.BytesIO(sheet.data())), io.BytesIO()
    for font in writer.pages[0]["/Resources"]["/Font"].values():
        font.get_object()[NameObject("/ToUnicode")] = writer._add_object(table)
    writer.write(buffer)
    return read_pdf(buffer.getvalue())
