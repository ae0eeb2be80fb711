"""The contract with unstructured: what the readers rely on, checked on every upgrade."""

import io
import subprocess
import sys

import docx
import pptx
import pytest

from outlinevec.reading import partitioner
from outlinevec.reading.partitioner import partition_docx, partition_html, partition_pptx

SENTENCE = "The loader writes itself to disk and then runs."


def saved(document):
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def test_html_categories_and_depths():
    elements = partition_html(
        f"<h2>Delivery</h2><p>{SENTENCE}</p><ul><li>a<ul><li>b</li></ul></li></ul>"
        "<pre>x\n  y</pre><table><tr><td>1</td></tr></table>"
    )
    assert [(e.category, e.text, e.depth) for e in elements] == [
        ("Title", "Delivery", 1),
        ("NarrativeText", SENTENCE, None),
        ("ListItem", "a", 1),
        ("ListItem", "b", 2),
        ("CodeSnippet", "x\n  y", None),
        ("Table", "1", None),
    ]
    assert elements[-1].table_html == "<table><tr><td>1</td></tr></table>"


def test_marks_page_numbers_dashes_and_single_characters_survive():
    elements = partition_html(
        '<p data-page-number="7">- a \ufdd0b\ufdd1\n \ue000</p><p data-page-number="0">x</p>'
    )
    assert [(e.text, e.page) for e in elements] == [("- a \ufdd0b\ufdd1 \ue000", 7), ("x", 0)]


def test_docx():
    document = docx.Document()
    document.add_heading("Delivery", 2)
    document.add_paragraph(SENTENCE)
    document.add_paragraph("Item", "List Bullet")
    assert [(e.category, e.text, e.depth) for e in partition_docx(saved(document))] == [
        ("Title", "Delivery", 1),
        ("NarrativeText", SENTENCE, 0),
        ("ListItem", "Item", 0),
    ]


def test_pptx():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = "Delivery"
    slide.placeholders[1].text = SENTENCE
    assert [(e.category, e.text, e.page) for e in partition_pptx(saved(deck))] == [
        ("Title", "Delivery", 1),
        ("NarrativeText", SENTENCE, 1),
    ]


def test_asking_for_the_model_fails_instead_of_downloading_it():
    unadapted = partitioner._load("html.partition").partition_html
    with pytest.raises(RuntimeError, match="spaCy model"):
        partitioner._partition(unadapted, text=f"<p>{SENTENCE}</p>")


def test_unstructured_is_left_as_it_was():
    parser = partitioner._load("html.parser")
    before = dict(vars(parser))
    partition_html("<p>Text.</p>")
    assert vars(parser) == before


@pytest.mark.slow
def test_reading_imports_neither_spacy_nor_torch_and_opens_no_socket():
    script = f"""
import io, sys
def guard(event, arguments):
    assert event not in ("socket.connect", "socket.getaddrinfo"), event
sys.addaudithook(guard)
from outlinevec.reading import partitioner, read_document
assert "unstructured" not in sys.modules and "lxml" not in sys.modules
import docx
document, buffer = docx.Document(), io.BytesIO()
document.add_paragraph("{SENTENCE}")
document.save(buffer)
assert partitioner.partition_docx(buffer.getvalue())
assert read_document(b"<p>{SENTENCE}</p>", "a.html").blocks
print(sorted({{"spacy", "torch"}} & set(sys.modules)))
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.strip() == "[]", result.stderr
