import io
import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.platypus import (
    BaseDocTemplate,
    Frame,
    PageTemplate,
    Paragraph,
    Table,
)
from tests.reading.sheets import (
    BOLD,
    STYLES,
    Sheet,
    flowed,
    governors,
    prose,
    refusal,
    texts,
)

from outlinevec import limits
from outlinevec.reading.pdf import read_pdf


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


def test_a_short_page_with_a_logo_is_not_a_scan():
    sheet = Sheet()
    sheet.canvas.drawImage(ImageReader(Image.new("L", (60, 80), 200)), 72, 720, 60, 40)
    sheet.line("All clear.")
    assert texts(sheet.read()) == ["All clear."]


def test_a_mark_finds_its_endnote():
    sheet = Sheet()
    sheet.paragraph(prose(1))
    sheet.runs(("It scans ports.", "Helvetica", 10, 0), ("1", "Helvetica", 6, 4))
    sheet.page()
    sheet.heading("Notes")
    sheet.paragraph("1. Only the low ones.")
    assert ("footnote", "Only the low ones.") in governors(sheet.read(), "It scans ports.")
