import io
import random
import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import (
    BaseDocTemplate,
    Frame,
    PageTemplate,
    Paragraph,
    SimpleDocTemplate,
    Table,
)

from outlinevec import limits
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


def test_running_text_is_kept_apart_and_page_numbers_go():
    sheet = Sheet()
    for page in range(1, 5):
        sheet.at(72, 750, "Part one" if page < 3 else "Part two", size=8)
        sheet.at(72, 40, f"Threat review 2031 | Page {page} of 4", size=8)
        sheet.at(500, 40, str(page))
        sheet.heading(f"Chapter {page}", 16)
        sheet.paragraph(prose(page))
        sheet.page()
    document = sheet.read()
    assert {text.text: set(text.pages) for text in document.running} == {
        "Part one": {1, 2},
        "Part two": {3, 4},
        "Threat review 2031": {1, 2, 3, 4},
    }
    assert texts(document) == [t for page in range(1, 5) for t in (f"Chapter {page}", prose(page))]


def test_body_text_that_repeats_on_every_page_is_not_running_text():
    sheet = Sheet()
    for _ in range(3):
        sheet.paragraph(prose(1, 8))
        sheet.page()
    assert texts(sheet.read()) == [prose(1, 8)] * 3


def test_paragraphs_are_joined_across_columns_and_pages():
    paragraphs = [prose(seed, 11) for seed in range(22)]
    buffer = io.BytesIO()
    frames = [Frame(x, 60, 240, 680) for x in (50, 300)]
    template = BaseDocTemplate(buffer, pageTemplates=[PageTemplate(frames=frames)])
    template.build([Paragraph(text, STYLES["BodyText"]) for text in paragraphs])
    document = read_pdf(buffer.getvalue())
    assert document.blocks[-1].page > 1
    assert " ".join(texts(document)) == " ".join(paragraphs)
    assert all(text.endswith(".") for text in texts(document))


def test_columns_drawn_line_by_line_under_a_wide_title_are_read_in_order():
    sheet = Sheet()
    sheet.heading("A title that runs across both of the columns below", 18)
    columns = [textwrap.wrap(prose(seed, 6), 46) for seed in (1, 2)]
    for row in range(max(map(len, columns))):
        for x, lines in zip((72, 320), columns, strict=True):
            sheet.at(x, 650 - 13 * row, "".join(lines[row : row + 1]))
    assert " ".join(texts(sheet.read())[1:]) == f"{prose(1, 6)} {prose(2, 6)}"


@pytest.mark.parametrize(
    ("end", "start", "joined"),
    [
        ("infor-", "mation", "information"),
        ("command-and-", "control", "command-and-control"),
        ("CVE-2031-", "0144", "CVE-2031-0144"),
        ("non-", "Windows", "non-Windows"),
        ("spear-", "phishing", "spear-phishing"),
        ("https://example.org/a-", "b/c", "https://example.org/a-b/c"),
    ],
)
def test_hyphenation(end, start, joined):
    sheet = Sheet()
    sheet.line(f"After the spear-phishing wave the team wrote down all that it knew about {end}")
    sheet.line(f"{start} for the report.")
    assert texts(sheet.read())[0].endswith(f"about {joined} for the report.")


def test_a_numbered_list_inside_a_bullet_keeps_its_items():
    sheet = Sheet()
    sheet.paragraph("The loader does two things:")
    sheet.line("• It installs itself:", x=80)
    sheet.line("1. Copy the file", x=100)
    sheet.line("2. Set the key", x=100)
    sheet.line("• It calls home, over a channel that it picks from a long list, kept in", x=80)
    sheet.line("its settings.", x=87)
    sheet.y -= 8
    sheet.paragraph("J. R. Lantern Ltd is not an item.")
    document = sheet.read()
    items = [(b.item.depth, b.item.number, b.text[:13]) for b in document.blocks if b.item]
    assert items == [
        (1, 0, "It installs i"),
        (2, 0, "Copy the file"),
        (2, 1, "Set the key"),
        (1, 1, "It calls home"),
    ]
    assert ("list", "It installs itself:") in governors(document, "Set the key")
    assert ("list", "The loader does two things:") in governors(document, "It calls home")


def test_links_out_of_and_within_the_document():
    body = STYLES["BodyText"]
    document = flowed(
        [
            Paragraph('It drops <a href="https://example.org/moth">the Moth tool</a> next.', body),
            Paragraph('Details are in <a href="#end">the appendix</a>.', body),
            Paragraph(prose(1), body),
            Paragraph('<a name="end"/>Indicators', STYLES["Heading1"]),
            Paragraph(prose(2), body),
        ]
    )
    block = document.blocks[0]
    assert [(block.text[x.start : x.end], x.href) for x in block.links] == [
        ("the Moth tool", "https://example.org/moth")
    ]
    assert ("footnote", "Indicators") in governors(document, "Details")


@pytest.mark.parametrize("raised", [True, False])
def test_a_footnote_governs_its_sentence_and_its_mark_leaves_the_text(raised):
    sheet = Sheet()
    sheet.paragraph(prose(1))
    sheet.runs(
        ("It scans ports.", "Helvetica", 10, 0),
        ("1", "Helvetica", 6, 4),
        (" Keys have 2", "Helvetica", 10, 0),
        ("32", "Helvetica", 6, 4),
        (" values.", "Helvetica", 10, 0),
    )
    sheet.y = 80
    mark = ("1", "Helvetica", 5, 3) if raised else ("1", "Helvetica", 8, 0)
    sheet.runs(mark, (" Only the low ones.", "Helvetica", 8, 0))
    document = sheet.read()
    assert texts(document)[1:] == ["It scans ports. Keys have 2^32 values.", "Only the low ones."]
    assert ("footnote", "Only the low ones.") in governors(document, "It scans")
    assert ("footnote", "Only the low ones.") not in governors(document, "Keys have")


def test_captions_and_code():
    sheet = Sheet()
    sheet.paragraph(prose(1))
    sheet.line("if ready:", "Courier")
    sheet.line("run()", "Courier", x=96)
    sheet.y -= 8
    sheet.line("Figure 2: The loop", BOLD)
    sheet.y -= 8
    sheet.runs(
        ("It calls ", "Helvetica", 10, 0),
        ("run()", "Courier", 10, 0),
        (" once.", "Helvetica", 10, 0),
    )
    assert [(b.role, b.text) for b in sheet.read().blocks[1:]] == [
        ("code", "if ready:\n    run()"),
        ("caption", "Figure 2: The loop"),
        ("body", "It calls run() once."),
    ]


@pytest.mark.parametrize(
    "rules",
    [
        [("GRID", (0, 0), (-1, -1), 0.5, "black")],
        [("LINEBELOW", (0, 0), (-1, 0), 0.5, "black")],
        [],
    ],
)
def test_a_table_over_several_pages_is_one_table_of_cells(rules):
    rows = [[f"Tool{row}", Paragraph(f"Row{row} {prose(row)}")] for row in range(40)]
    style = [("FONT", (0, 0), (-1, 0), BOLD), ("VALIGN", (0, 0), (-1, -1), "TOP"), *rules]
    table = Table([["Name", "Use"], *rows], colWidths=[80, 330], repeatRows=1, style=style)
    document = flowed([Paragraph(prose(99)), table])
    cells = [block.cell for block in document.blocks if block.cell]
    assert [(c.table_id, c.row, c.column) for c in cells] == [
        (1, row, column) for row in range(41) for column in (0, 1)
    ]
    assert {("table", "Tool39"), ("table", "Use")} <= governors(document, "Row39")


def test_merged_cells():
    style = [("GRID", (0, 0), (-1, -1), 0.5, "black"), ("SPAN", (0, 1), (0, 2))]
    rows = [["Group", "Tool", "Year"], ["Lantern", "Moth", "2030"], ["", "Wick", "2031"]]
    document = flowed([Table(rows, style=style)])
    assert {b.text: b.cell.row_span for b in document.blocks}["Lantern"] == 2
    assert ("table", "Lantern") in governors(document, "Wick")


def test_a_page_set_sideways_is_read_and_a_watermark_is_not():
    sheet = Sheet()
    for seed in (1, 2):
        sheet.canvas.saveState()
        sheet.canvas.rotate(45)
        sheet.at(300, 0, "DRAFT", size=60)
        sheet.canvas.restoreState()
        if seed == 2:
            sheet.canvas.rotate(90)
            sheet.y = -200
        sheet.paragraph(prose(seed))
        sheet.page()
    assert texts(sheet.read()) == [prose(1), prose(2)]


def test_a_scan_is_refused_even_with_a_stamp():
    sheet = Sheet()
    sheet.canvas.drawImage(ImageReader(Image.new("L", (60, 80), 200)), 0, 0, 612, 792)
    sheet.at(500, 20, "000123")
    assert refusal(sheet.data()) == "scanned"


def test_other_refusals(monkeypatch):
    locked, plain, blank = Sheet(encrypt="secret"), Sheet(), Sheet()
    for sheet in (locked, plain):
        sheet.paragraph(prose(1))
        sheet.page()
        sheet.paragraph(prose(2))
    blank.page()
    data = plain.data()
    assert refusal(locked.data()) == "encrypted"
    assert refusal(blank.data()) == "empty"
    assert refusal(data[: len(data) * 3 // 4]) == "truncated"
    assert refusal(b"%PDF-1.7\nnothing\n%%EOF") == "damaged"
    monkeypatch.setattr(limits, "MAX_PAGES", 1)
    assert refusal(data) == "too many pages"


@given(
    st.lists(
        st.tuples(
            st.sampled_from([72, 90, 200, 320]),
            st.sampled_from(["", "", "• ", "1. ", "2. ", "Figure 1: "]),
            st.integers(1, 4),
            st.sampled_from(["Helvetica", BOLD, "Courier"]),
            st.sampled_from([7, 10, 10, 14]),
            st.sampled_from([0, 15, 15, 30]),
        ),
        min_size=1,
        max_size=20,
    )
)
def test_any_layout_keeps_each_word_once(pieces):
    sheet, written, last = Sheet(), [], 0
    for x, marker, count, font, size, drop in pieces:
        sheet.y -= drop or (0 if x > last else 15)
        words = [f"w{len(written) + index}w" for index in range(count)]
        sheet.at(x, sheet.y, marker + " ".join(words), font, size)
        last = x + sheet.canvas.stringWidth(marker + " ".join(words), font, size) + 5
        written += words
    document = sheet.read()
    assert sorted(re.findall(r"w\d+w", " ".join(texts(document)))) == sorted(written)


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


def test_a_short_page_with_a_logo_is_not_a_scan():
    sheet = Sheet()
    sheet.canvas.drawImage(ImageReader(Image.new("L", (60, 80), 200)), 72, 720, 60, 40)
    sheet.line("All clear.")
    assert texts(sheet.read()) == ["All clear."]


def test_text_that_is_only_symbols_is_refused():
    sheet = Sheet()
    sheet.line("✁✂✃✄" * 15, "ZapfDingbats")
    assert refusal(sheet.data()) == "unreadable"


def test_a_mark_finds_its_endnote():
    sheet = Sheet()
    sheet.paragraph(prose(1))
    sheet.runs(("It scans ports.", "Helvetica", 10, 0), ("1", "Helvetica", 6, 4))
    sheet.page()
    sheet.heading("Notes")
    sheet.paragraph("1. Only the low ones.")
    assert ("footnote", "Only the low ones.") in governors(sheet.read(), "It scans ports.")


def test_a_bold_opening_before_a_wide_space_is_a_heading():
    sheet = Sheet()
    sheet.paragraph(prose(1))
    sheet.at(72, sheet.y, "Use of stolen keys", BOLD)
    sheet.line("Keys open the archive.", x=170)
    assert headings(sheet.read()) == [(1, "Use of stolen keys")]
