import pytest
from tests.reading.sheets import BOLD, Sheet, governors, headings, prose, texts

from outlinevec.reading.pdf import read_pdf
from outlinevec.structure import annotate_document


def test_title_and_typography():
    sheet = Sheet()
    sheet.canvas.setTitle("Lantern campaign")
    sheet.paragraph(prose(1))
    sheet.line("This sentence leans.", "Helvetica-Oblique", 9)
    document = sheet.read()
    assert document.title == "Lantern campaign"
    assert [(b.style.size, b.style.italic, b.page) for b in document.blocks] == [
        (10, 0, 1),
        (9, 1, 1),
    ]


def test_size_set_by_the_text_matrix_is_the_printed_size():
    sheet = Sheet()
    sheet.canvas.scale(12, 12)
    sheet.at(6, 50, "Set at size one and scaled.", size=1)
    assert sheet.read().blocks[0].style.size == 12


def test_heading_levels_follow_type_size_and_the_largest_is_the_title():
    sheet = Sheet()
    sheet.heading("Lantern campaign", 24)
    for seed, (text, size) in enumerate([("Delivery", 16), ("Lures", 12), ("Impact", 16)]):
        sheet.heading(text, size)
        sheet.paragraph(prose(seed))
    document = sheet.read()
    assert texts(document, "title") == ["Lantern campaign"]
    assert headings(document) == [(1, "Delivery"), (2, "Lures"), (1, "Impact")]


def test_numbering_gives_levels_to_headings_set_alike():
    sheet = Sheet()
    for seed, text in enumerate(["1 Delivery", "1.1 Lures", "1.1.1 Invoices", "2 Impact"]):
        sheet.heading(text, 10)
        sheet.paragraph(prose(seed))
    assert [level for level, _ in headings(sheet.read())] == [1, 2, 3, 1]


def test_bookmarks_make_headings_of_lines_in_body_type():
    sheet = Sheet()
    for level, text in enumerate(["Delivery", "Lures"]):
        sheet.canvas.bookmarkPage(text)
        sheet.canvas.addOutlineEntry(text, text, level)
        sheet.heading(text, 10, "Helvetica")
        sheet.paragraph(prose(level))
    data = sheet.data()
    assert headings(read_pdf(data)) == [(1, "Delivery"), (2, "Lures")]
    assert headings(read_pdf(data, use_bookmarks=False)) == []


def test_a_numbered_heading_that_runs_into_its_paragraph_is_split_off():
    sheet = Sheet()
    sheet.paragraph(prose(1))
    sheet.runs(("2.1 Lures. ", BOLD, 10, 0), ("Invoices carry the loader.", "Helvetica", 10, 0))
    document = sheet.read()
    assert texts(document)[1:] == ["2.1 Lures", "Invoices carry the loader."]
    assert document.blocks[1].role == "heading"


@pytest.mark.parametrize("font", ["Helvetica", BOLD])
@pytest.mark.parametrize("page_break", [False, True])
def test_a_short_last_line_is_no_heading(font, page_break):
    sheet = Sheet()
    sheet.paragraph(prose(1))
    sheet.line("Each infected host in the finance network then reported its name and address to")
    sheet.line("the operators, who had rented a small number of servers for the purpose from the")
    if page_break:
        sheet.page()
    sheet.line("Harbour Hosting Group", font)
    sheet.y -= 8
    sheet.paragraph(prose(2))
    document = sheet.read()
    assert document.blocks[1].text.endswith("from the Harbour Hosting Group")
    assert all(s.role != "heading" for s in annotate_document(document, "r.pdf").sentences)


@pytest.mark.parametrize("label", ["Note:", "Warning", "Mitigation:"])
def test_a_bold_label_opens_no_section(label):
    sheet = Sheet()
    sheet.paragraph(prose(1))
    sheet.heading(label, 10)
    sheet.paragraph(prose(2))
    sheet.runs(("Note: ", BOLD, 10, 0), ("Keys rotate daily.", "Helvetica", 10, 0))
    document = sheet.read()
    assert headings(document) == []
    assert texts(document)[-1] == "Note: Keys rotate daily."


def test_printed_contents_leave_the_body_and_find_their_headings():
    sheet = Sheet()
    sheet.heading("Contents")
    entries = [("Delivery", 72), ("Lures", 90), ("Impact", 72)]
    for page, (text, x) in enumerate(entries, 1):
        sheet.line(f"{text} {'.' * 60} {page}", x=x)
    for seed, (text, _) in enumerate(entries):
        sheet.page()
        sheet.heading(text)
        sheet.paragraph(f"About {text}. {prose(seed)}")
    document = sheet.read()
    assert [(e.text, e.level, e.page) for e in document.toc] == [
        ("Delivery", 1, 1),
        ("Lures", 2, 2),
        ("Impact", 1, 3),
    ]
    assert not any("...." in text for text in texts(document))
    assert {("toc", "Lures"), ("heading2", "Lures")} <= governors(document, "About Lures")


@pytest.mark.slow
def test_real_reports_have_headings_and_sound_links(real_documents):
    paths = sorted((real_documents / "pdf").glob("*.pdf"))
    assert paths
    for path in paths:
        document = read_pdf(path.read_bytes())
        anchors = {anchor for block in document.blocks for anchor in block.anchors}
        assert len(headings(document)) > 20
        for block in document.blocks:
            for link in block.links:
                assert 0 <= link.start <= link.end <= len(block.text)
                assert not link.href.startswith("#") or link.href[1:] in anchors


def test_a_bold_opening_before_a_wide_space_is_a_heading():
    sheet = Sheet()
    sheet.paragraph(prose(1))
    sheet.at(72, sheet.y, "Use of stolen keys", BOLD)
    sheet.line("Keys open the archive.", x=170)
    assert headings(sheet.read()) == [(1, "Use of stolen keys")]
