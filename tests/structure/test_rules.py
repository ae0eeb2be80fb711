import pytest
from tests.structure.blocks import BOLD, PROSE, annotated, cell, governors, heading, item

from outlinevec.document import Block, Link
from outlinevec.structure.slugs import address_slug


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
