"""The contract with unstructured: what the readers rely on, checked on every upgrade."""

import io
import subprocess
import sys

import docx
import pptx
import pytest

from outlinevec.limits import MAX_NESTING
from outlinevec.reading import partitioner
from outlinevec.reading.html import read_html
from outlinevec.reading.html.tree import parse_page
from outlinevec.reading.partitioner import partition_docx, partition_html, partition_pptx

SENTENCE = "The loader writes itself to disk and then runs."


def saved(document):
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def cut(html):
    return partition_html(parse_page(html).root)


def test_html_categories_and_depths():
    assert cut(
        f"<h2>Delivery</h2><p>{SENTENCE}</p><ul><li>a<ul><li>b</li></ul></li></ul>"
        "<pre>x\n  y</pre><table><tr><td>1<td>2<img src=a alt=b>3</table>"
    ) == [
        ("Title", "Delivery", 1),
        ("NarrativeText", SENTENCE, None),
        ("ListItem", "a", 1),
        ("ListItem", "b", 2),
        ("CodeSnippet", "x\n  y", None),
        ("NarrativeText", "1", None),
        ("NarrativeText", "23", None),
    ]


def test_marks_dashes_and_single_characters_survive():
    elements = cut("<p>- a \ufdd2b\ufdd2\n \ue000</p><p>x</p>")
    assert [element.text for element in elements] == ["- a \ufdd2b\ufdd2 \ue000", "x"]


def test_it_is_unstructured_that_cuts_a_page(monkeypatch):
    html = "<div>One <em>two</em><blockquote>three</blockquote></div>"
    assert [block.text for block in read_html(html).blocks] == ["One two", "three"]
    flow = partitioner._load("html.parser").Flow
    monkeypatch.setattr(flow, "iter_elements", lambda _, own=flow.iter_elements: [*own(_)][:1])
    assert [block.text for block in read_html(html).blocks] == ["One two"]


@pytest.mark.parametrize("tag", ["div", "span", "b", "x-y", "blockquote"])
def test_the_deepest_page_and_the_longest_text_are_cut_whole(tag):
    text = "Word " * (2_100_000 if tag == "div" else 1) + "end."
    [block] = read_html(f"<{tag}>" * (MAX_NESTING - 5) + text).blocks
    assert block.text == text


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
    assert [(e.category, e.text) for e in partition_pptx(saved(deck))] == [
        ("Title", "Delivery"),
        ("NarrativeText", SENTENCE),
    ]


def test_asking_for_the_model_fails_instead_of_downloading_it():
    unadapted = partitioner._load("html.partition").partition_html
    with pytest.raises(RuntimeError, match="spaCy model"):
        partitioner._partition(unadapted, text=f"<p>{SENTENCE}</p>")


def test_unstructured_is_left_as_it_was():
    parser = partitioner._load("html.parser")
    before = dict(vars(parser))
    cut("<p>Text.</p>")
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
