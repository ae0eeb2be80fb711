import io
import zipfile

import pptx
import pytest
from pptx.util import Inches

from outlinevec import limits
from outlinevec.errors import UnreadableDocument
from outlinevec.reading import read_document
from outlinevec.structure import annotate_document

BOX = [Inches(1), Inches(2), Inches(6), Inches(2)]


@pytest.fixture(scope="module")
def deck():
    source = pptx.Presentation()
    cover, bullets, grid = (source.slides.add_slide(source.slide_layouts[n]) for n in (0, 1, 5))
    cover.shapes.title.text = "Lantern campaign"
    cover.placeholders[1].text = "A review"
    bullets.shapes.title.text = "Delivery"
    frame = bullets.placeholders[1].text_frame
    frame.text = "It installs itself:"
    nested = frame.add_paragraph()
    nested.level, nested.text = 1, "It drops "
    link = nested.add_run()
    link.text, link.hyperlink.address = "Moth", "https://example.org/moth"
    frame.add_paragraph().text = "It calls home"
    bullets.notes_slide.notes_text_frame.text = "Mention the dates."
    grid.shapes.title.text = "Tools"
    table = grid.shapes.add_table(3, 2, *BOX).table
    table.cell(1, 0).merge(table.cell(2, 0))
    cells = {(0, 0): "Name", (0, 1): "Use", (1, 0): "Moth", (2, 1): "It steals all keys."}
    for place, text in cells.items():
        table.cell(*place).text = text
    group = grid.shapes.add_group_shape()
    group.shapes.add_textbox(0, 0, *BOX[2:]).text_frame.text = "Drawn above the title."
    buffer = io.BytesIO()
    source.save(buffer)
    return buffer.getvalue()


def test_slides_are_read_in_order_under_their_titles(deck):
    blocks = read_document(deck, "talk.bin").blocks
    assert [(b.page, b.role, b.text) for b in blocks if not b.cell] == [
        (1, "title", "Lantern campaign"),
        (1, "body", "A review"),
        (2, "heading", "Delivery"),
        (2, "list_item", "It installs itself:"),
        (2, "list_item", "It drops Moth"),
        (2, "list_item", "It calls home"),
        (2, "body", "Mention the dates."),
        (3, "heading", "Tools"),
        (3, "body", "Drawn above the title."),
    ]


def test_bullets_links_and_cells_have_their_governors(deck):
    annotation = annotate_document(read_document(deck, "talk.pptx"), "talk.pptx")
    edges = {
        (annotation.sentences[edge.target].text, edge.kind, edge.href or edge.text)
        for edge in annotation.dependencies
    }
    assert {
        ("It drops Moth", "list", "It installs itself:"),
        ("It drops Moth", "link", "https://example.org/moth"),
        ("It drops Moth", "heading1", "Delivery"),
        ("It steals all keys.", "table", "Moth"),
        ("It steals all keys.", "table", "Use"),
    } <= edges


def test_a_broken_slide_is_refused(deck):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(deck)) as whole, zipfile.ZipFile(buffer, "w") as broken:
        for name in whole.namelist():
            broken.writestr(name, b"<p:sld" if name.endswith("/slide2.xml") else whole.read(name))
    with pytest.raises(UnreadableDocument, match="damaged"):
        read_document(buffer.getvalue(), "talk.pptx")


@pytest.mark.parametrize(
    ("limit", "reason"), [("MAX_PAGES", "too many pages"), ("MAX_PACKAGE_BYTES", "too large")]
)
def test_limits(deck, monkeypatch, limit, reason):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(UnreadableDocument, match=reason):
        read_document(deck, "talk.pptx")
