import pytest

from outlinevec.document import Block, Cell, Document, Link, ListItem, RunningText, Style, TocEntry
from outlinevec.structure import annotate_document
from outlinevec.structure.slugs import address_slug

PROSE = "The loader copies itself to the startup folder and then waits for its orders."
BOLD = Style(bold=1.0)


def annotated(*blocks, name="index.html", windows=(-1,), **fields):
    return annotate_document(Document(blocks, **fields), name, windows)


def governors(annotation, text, kind):
    [index] = [sentence.index for sentence in annotation.sentences if sentence.text == text]
    return [d.text for d in annotation.dependencies if (d.target, d.kind) == (index, kind)]


def with_role(annotation, role):
    return [sentence.text for sentence in annotation.sentences if sentence.role == role]


def heading(text, level, **fields):
    return Block(text, "heading", level, **fields)


def item(text, list_id, number, depth=1):
    return Block(text, "list_item", item=ListItem(list_id, number, depth))


def cell(text, row, column, links=(), **fields):
    return Block(text, "table", links=links, cell=Cell(0, row, column, **fields))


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


def test_nested_lists():
    result = annotated(
        Block("It is a worm. It does this:"),
        item("Spreads", 0, 0),
        item("By mail", 1, 0, depth=2),
        item("By disk", 1, 1, depth=2),
        item("Encrypts. Then it waits.", 0, 1),
        Block("Done."),
    )
    assert governors(result, "Spreads", "list") == ["It does this:"]
    assert governors(result, "By disk", "list") == ["Spreads"]
    assert governors(result, "Then it waits.", "list") == ["It does this:"]
    assert governors(result, "Done.", "list") == []


def test_a_list_broken_by_code_keeps_its_introduction():
    result = annotated(
        Block("Steps:"), item("Build", 0, 0), Block("make", "code"), item("Run", 1, 0)
    )
    assert governors(result, "Run", "list") == ["Steps:"]


def test_in_text_list():
    result = annotated(
        Block("It has stages. First, it lands. That is quick. Second, it digs in."),
        Block("Finally, it encrypts. Then it is over."),
    )
    edges = [d for d in result.dependencies if d.kind == "inline_list"]
    assert [(d.target, d.text) for d in edges] == [(at, "It has stages.") for at in (1, 3, 4)]


@pytest.mark.parametrize(
    "text",
    [
        "It is old. First, it lands. Nothing follows.",
        "It is old. First seen in May, it spread. Finally, it died.",
        "It is old. The first sample is from May. Finally, it died.",
    ],
)
def test_a_lone_cue_is_no_list(text):
    assert not [d for d in annotated(Block(text)).dependencies if d.kind == "inline_list"]


def test_a_link_governs_the_sentence_that_holds_it():
    links = (Link(0, 3, "/a", "Worm profile"), Link(5, 8, "/x/patch-notes"), Link(5, 8, "mailto:a"))
    result = annotated(Block("One. Two.", links=links))
    assert governors(result, "One.", "link") == ["Worm profile"]
    assert governors(result, "Two.", "link") == ["patch notes"]


@pytest.mark.parametrize(
    ("href", "slug"),
    [
        ("https://a.example/2020/how-it-spread.html?utm_source=x#top", "how it spread"),
        ("https://a.example/how-it-spread-509efb918970", "how it spread"),
        ("https://a.example/how-it-spread/48213/", "how it spread"),
        ("/wiki/Caf%C3%A9_worm", "Café worm"),
        ("../log4j-flaw/index.html", "log4j flaw"),
        ("https://a.example", ""),
        ("/techniques/T1486", ""),
        ("/detail/CVE-2021-44228", ""),
        ("/file/0123456789abcdef0123456789abcdef", ""),
        ("/d/123e4567-e89b-12d3-a456-426614174000", ""),
        ("https://a.example/xKqTzPw", ""),
        ("/viewtopic.php?t=5", ""),
        ("/images/ransom-note.png", ""),
    ],
)
def test_slugs(href, slug):
    assert address_slug(href) == slug


def test_a_footnote_governs_the_sentence_before_its_mark():
    reference = "Acme Labs. (2020, May 3). The worm. Retrieved June 1, 2021."
    result = annotated(
        Block("One. Two.", links=(Link(4, 4, "#n1"), Link(9, 9, "#n2")), anchors=("back",)),
        Block("On port 445.", "footnote", anchors=("n1",), links=(Link(12, 12, "#back"),)),
        Block(reference, "footnote", anchors=("n2",)),
    )
    assert governors(result, "One.", "footnote") == ["On port 445."]
    assert governors(result, "Two.", "footnote") == [reference]
    assert governors(result, "On port 445.", "footnote") == []


def test_notes_lie_under_their_own_heading_and_not_in_the_last_section():
    note = Block("On port 445.", "footnote")
    assert (
        governors(annotated(heading("Fixes", 2), Block(PROSE), note), note.text, "heading2") == []
    )
    assert governors(annotated(heading("Notes", 2), note), note.text, "heading2") == ["Notes"]


def test_a_first_bold_line_heads_its_section_even_as_the_title():
    lines = (Block("Delivery", style=BOLD), Block(PROSE), Block("Impact", style=BOLD), Block("No."))
    assert governors(annotated(*lines), PROSE, "style") == ["Delivery"]


def test_an_in_document_link_is_governed_by_where_it_points():
    links = (Link(4, 9, "#caf%C3%A9"), Link(0, 3, "#missing"))
    result = annotated(Block("See below.", links=links), heading("Fixes", 2, anchors=("café",)))
    assert governors(result, "See below.", "footnote") == ["Fixes"]
    assert governors(result, "See below.", "link") == []


def test_a_cell_is_governed_by_its_keys_its_header_and_their_links():
    result = annotated(
        *(cell(text, 0, at, header=True) for at, text in enumerate(["ID", "Name", "Use"])),
        cell("T1", 1, 0, (Link(0, 2, "/t/T1", "Phishing"),), row_span=2),
        cell("Mail", 1, 1),
        cell("It sends a file. It waits.", 1, 2),
        cell("Chat", 2, 1),
        cell("It sends a link.", 2, 2),
        cell("T2", 3, 0),
        cell("It scans for ports.", 3, 2),
    )
    assert governors(result, "It waits.", "table") == ["T1", "Phishing", "Mail", "Use"]
    assert governors(result, "It sends a link.", "table") == ["T1", "Phishing", "Chat", "Use"]
    assert governors(result, "It scans for ports.", "table") == ["T2", "Use"]
    assert governors(result, "T2", "table") == ["ID"]


def test_a_blank_key_cell_repeats_the_one_above():
    result = annotated(
        cell("File", 0, 0),
        cell("Creation", 0, 1),
        cell("Watch for new files.", 0, 2),
        cell("Deletion", 1, 1),
        cell("Watch for lost files.", 1, 2),
    )
    assert governors(result, "Watch for lost files.", "table") == ["File", "Deletion"]


def test_values_are_not_keys_and_an_unmarked_row_of_labels_is_the_header():
    rows = [["Family", "Hosts", "Days"], ["Worm", "12", "3"]]
    result = annotated(*(cell(t, r, c) for r, row in enumerate(rows) for c, t in enumerate(row)))
    assert governors(result, "3", "table") == ["Worm", "Days"]


def test_a_table_of_names_and_values_has_no_column_header():
    rows = [["Type", "Worm"], ["Platform", "Linux"]]
    result = annotated(*(cell(t, r, c) for r, row in enumerate(rows) for c, t in enumerate(row)))
    assert governors(result, "Linux", "table") == ["Platform"]


@pytest.mark.parametrize(("rows", "columns"), [(3000, 2), (2, 3000)])
def test_governors_stay_few_in_a_huge_table_of_spans(rows, columns):
    result = annotated(
        *(
            cell(f"c{r}x{c}", r, c, header=c % 2 == 0, row_span=10**6, column_span=10**6)
            for r in range(rows)
            for c in range(columns)
        )
    )
    assert rows * columns < len(result.dependencies) < 12 * rows * columns


def test_windows_step_over_code_which_is_never_a_target():
    result = annotated(
        Block("One. Two."), Block("a. B()", "code"), Block("Three."), windows=(-2, 1, 1, 50)
    )
    assert [(d.target, d.kind, d.text) for d in result.dependencies] == [
        (0, "window+1", "Two."),
        (1, "window+1", "Three."),
        (3, "window-2", "One."),
    ]
