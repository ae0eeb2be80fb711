import pytest
from tests.structure.blocks import BOLD, PROSE, annotated, governors, heading, with_role

from outlinevec.document import Block, Link, RunningText, Style, TocEntry


@pytest.mark.parametrize(
    ("stored", "site", "h1", "expected"),
    [
        ("Worm returns | Acme", "", "", "Worm returns"),
        ("Worm returns | World | News | Acme", "Acme", "", "Worm returns"),
        ("Worm returns - Acme", "Acme", "", "Worm returns"),
        ("Acme: news - Worm returns", "Acme: news", "", "Worm returns"),
        ("Worm returns - Acme", "", "Worm returns", "Worm returns"),
        ("Acme - The worm returns", "", "The worm returns", "The worm returns"),
        ("Worm returns – Acme Security Blog", "", "", "Worm returns"),
        ("Acme Blog | Worm returns", "", "Acme Blog", "Worm returns"),
        ("Key Storage - Acme Guide Series", "", "Key Storage Guide", "Key Storage"),
        ("Worm - A Closer Look", "", "", "Worm - A Closer Look"),
        ("Worm - A Closer Look", "", "Worm – a closer look", "Worm – a closer look"),
        ("Worm - Part 2 | Acme", "", "", "Worm - Part 2"),
        ("Worm - Part 2 - Acme", "Acme", "", "Worm - Part 2"),
        ("Opinion | Worm returns - Acme", "", "Worm returns", "Worm returns"),
        ("Worm returns |", "", "", "Worm returns"),
        ("Node.js", "", "Releases", "Node.js"),
        ("Acme", "Acme", "Worm returns", "Worm returns"),
        ("ATG - Latest | Acme Testing Guide", "", "Cookies", "Cookies"),
        ("Microsoft Word - x.doc", "", "Worm returns", "Worm returns"),
        ("Microsoft Word - Document1", "", "", "threat report"),
        ("final_v2.indd", "", "Worm returns", "Worm returns"),
        ("Untitled", "", "", "threat report"),
        ("PowerPoint Presentation", "", "", "threat report"),
    ],
)
def test_title(stored, site, h1, expected):
    blocks = [heading(h1, 1)] * bool(h1) + [Block(PROSE)]
    result = annotated(*blocks, title=stored, site=site, name="2024-05-01-threat_report.pdf")
    assert result.title == result.sentences[0].text == expected
    assert governors(result, PROSE, "title") == [expected]


@pytest.mark.parametrize("name", ["index.html", "0123456789abcdef.html.gz", "2024.txt"])
def test_an_unreadable_file_name_is_no_title(name):
    assert annotated(Block(PROSE), name=name).title == ""


def test_the_first_line_of_plain_text_is_its_title():
    assert annotated(Block("Worm: a closer look"), Block(PROSE)).title == "Worm: a closer look"
    assert annotated(Block("Date: last May"), Block(PROSE)).title == ""


def test_a_cover_line_in_large_type_is_the_title_before_a_chapter_heading():
    result = annotated(
        Block("Annual Threat Review", style=Style(28)),
        heading("Introduction", 1),
        Block(PROSE, style=Style(10)),
        heading("Findings", 1),
    )
    assert result.title == "Annual Threat Review"


def test_an_h1_that_is_the_title_is_one_sentence_and_governs_as_both():
    result = annotated(Block("Research."), heading("Worm", 1), Block(PROSE), title="Worm | Acme")
    assert [s.text for s in result.sentences] == ["Worm", "Research.", PROSE]
    assert governors(result, PROSE, "title") == governors(result, PROSE, "heading1") == ["Worm"]
    assert governors(result, "Research.", "heading1") == []


def test_a_heading_governs_until_one_of_the_same_or_a_higher_level():
    result = annotated(
        heading("A", 2), heading("B", 3), Block("One."), heading("C", 2), Block("Two.")
    )
    assert governors(result, "One.", "heading2") == governors(result, "B", "heading2") == ["A"]
    assert governors(result, "One.", "heading3") == ["B"]
    assert governors(result, "Two.", "heading2") == ["C"]
    assert governors(result, "Two.", "heading3") == governors(result, "C", "heading2") == []


def test_toc_entries_are_found_by_anchor_text_and_shifted_page():
    result = annotated(
        Block("One.", anchors=("a",), page=3),
        Block("2.1 Delivery", page=4),
        Block("Two.", page=4),
        Block("Three.", page=5),
        title="Report",
        toc=(
            TocEntry("Start", anchor="a"),
            TocEntry("Delivery", 2, page=2),
            TocEntry("End", page=3),
        ),
    )
    assert governors(result, "One.", "toc") == ["Start"]
    assert governors(result, "Two.", "toc") == ["Start", "2.1 Delivery"]
    assert governors(result, "Three.", "toc") == ["End"]
    assert with_role(result, "heading") == ["2.1 Delivery"]


def test_an_unlisted_heading_ends_a_listed_section():
    result = annotated(
        heading("Scope", 2), Block("One."), heading("Notes", 2), Block("Two."),
        toc=(TocEntry("Scope"),),
    )  # fmt: skip
    assert governors(result, "One.", "toc") == ["Scope"]
    assert governors(result, "Two.", "toc") == []


def test_running_text_governs_its_own_pages():
    running = (RunningText("Acme report"), RunningText("Annex", frozenset({2})))
    result = annotated(Block("One.", page=1), Block("Two.", page=2), running=running)
    assert governors(result, "One.", "header_footer") == ["Acme report"]
    assert governors(result, "Two.", "header_footer") == ["Acme report", "Annex"]


def test_styled_headings_nest_by_size_and_end_at_a_marked_heading():
    result = annotated(
        Block("Analysis", style=Style(16)),
        Block("First stage", style=Style(10, bold=1)),
        Block(PROSE, style=Style(10)),
        Block("Second stage", style=Style(10, bold=1)),
        Block("Two.", style=Style(10)),
        heading("Annex", 2),
        Block("Three.", style=Style(10)),
        title="Report",
    )
    assert governors(result, PROSE, "style") == ["Analysis", "First stage"]
    assert governors(result, "Two.", "style") == ["Analysis", "Second stage"]
    assert governors(result, "Three.", "style") == []
    assert with_role(result, "heading") == ["Analysis", "First stage", "Second stage", "Annex"]


@pytest.mark.parametrize(
    "line", ["INITIAL ACCESS", "Initial Access", "2.1 Initial access", "CONCLUSION:"]
)
def test_plain_text_headings(line):
    result = annotated(Block("It began in May."), Block(line), Block(PROSE))
    assert governors(result, PROSE, "style") == [line]


@pytest.mark.parametrize(
    "line",
    [
        Block("Note:", style=BOLD),
        Block("Warning", style=BOLD),
        Block("Note: keep a backup", style=BOLD),
        Block("Affected versions:", style=BOLD),
        Block("Do not pay.", style=BOLD),
        Block("Figure 2: The loader", style=BOLD),
        Block("Partly bold line", style=Style(bold=0.4)),
        Block("Get the report", style=BOLD, links=(Link(0, 14, "/report"),)),
        Block("– A reader", style=BOLD),
        Block("CVE-2021-44228"),
    ],
    ids=lambda line: line.text,
)
def test_lines_that_open_no_section(line):
    result = annotated(Block("It began in May."), line, Block(PROSE))
    assert with_role(result, "heading") == governors(result, PROSE, "style") == []


@pytest.mark.parametrize("line", ["Windows Server", "NIST"])
def test_a_paragraphs_short_last_line_is_no_heading(line):
    unfinished = Block("The flaw was reported in the spring by the people who work on")
    result = annotated(unfinished, Block(line), Block(PROSE), title="Report")
    assert with_role(result, "heading") == []


def test_bold_is_no_sign_where_the_body_is_bold():
    blocks = [Block(text, style=BOLD) for text in (PROSE, "Just a line", "It goes on.")]
    assert with_role(annotated(*blocks), "heading") == []
