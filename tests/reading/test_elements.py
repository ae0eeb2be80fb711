import io
import json

import pytest
from tests.reading.sheets import governors, headings, texts
from unstructured.documents import elements as kinds
from unstructured.staging.base import elements_to_json, elements_to_ndjson

from outlinevec.errors import UnreadableDocument
from outlinevec.reading import read_document
from outlinevec.reading.wanted import wanted_documents

TABLE = (
    "<table><tr><th>Host</th><th>Use</th></tr><tr><td>wren.example</td><td>Relay</td></tr></table>"
)


def element(kind, text, **about):
    return kind(text, metadata=kinds.ElementMetadata(page_number=1, **about))


def report(header="Harbour Labs"):
    return [
        element(kinds.Header, header),
        element(kinds.Title, "Lantern in the ports", category_depth=0),
        element(kinds.Title, "Delivery", category_depth=1),
        element(kinds.NarrativeText, "It comes\nin two ways:"),
        element(kinds.ListItem, "By mail.", link_texts=["mail"], link_urls=["mail.html"]),
        element(kinds.ListItem, "By disk."),
        element(kinds.Table, "Host Use wren.example Relay", text_as_html=TABLE),
        element(kinds.PageNumber, "1"),
    ]


def chunked(elements):
    chunk = element(kinds.CompositeElement, "All of it.", orig_elements=elements)
    return elements_to_json([chunk])


@pytest.mark.parametrize("write", [elements_to_json, elements_to_ndjson, chunked])
def test_elements_are_one_document_with_its_structure(write):
    data = write(report()).encode()
    assert wanted_documents(io.BytesIO(data), "report.pdf.json") is None  # neither rows nor refused
    document = read_document(data, "report.pdf.json")
    assert headings(document) == [(1, "Lantern in the ports"), (2, "Delivery")]
    assert texts(document, "table") == ["Host", "Use", "wren.example", "Relay"]
    assert {
        ("heading2", "Delivery"),
        ("list", "It comes in two ways:"),
        ("header_footer", "Harbour Labs"),
    } <= governors(document, "By disk.")
    assert [link.href for block in document.blocks for link in block.links] == ["mail.html"]


@pytest.mark.parametrize("kind", [kinds.Header, kinds.Title, kinds.Image])
def test_a_banner_among_the_elements_marks_the_document(kind):
    data = elements_to_json([element(kind, "TLP:RED"), *report()]).encode()
    document = read_document(data, "report.json")
    assert document.marking == "TLP:RED"
    assert not any("TLP" in text for _, text in governors(document, "By disk."))


@pytest.mark.parametrize("about", [{"orig_elements": "AAAA"}, {"links": [7]}, "none"])
def test_a_malformed_element_is_refused(about):
    data = json.dumps([{"type": "Title", "element_id": "a", "text": "Lantern", "metadata": about}])
    with pytest.raises(UnreadableDocument, match="damaged"):
        read_document(data.encode(), "report.json")


def test_rows_with_a_type_and_a_text_stay_a_dump():
    rows = [{"type": "Title", "text": f"Post {n} tells of a new loader."} for n in range(2)]
    assert len(list(wanted_documents(io.BytesIO(json.dumps(rows).encode()), "posts.json"))) == 2
