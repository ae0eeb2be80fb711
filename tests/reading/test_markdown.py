import pytest

from outlinevec.document import TocEntry
from outlinevec.reading import read_document


def read(text, name="post.md"):
    return read_document(text.encode(), name)


def roles(text, name="post.md"):
    return [(block.role, block.text) for block in read(text, name).blocks]


@pytest.mark.parametrize(
    ("matter", "title"),
    [
        ("---\ntitle: 'A: B'\ntags: [x]\n---", "A: B"),
        ("\n---\nTitle: 1.10\n...", "1.10"),
        ("---\ntitle: A: B\n---", "A: B"),
        ('+++\ntitle = "A"\ndate = 2020-01-01\n+++', "A"),
        ("---\n\n---", ""),
        ("---\ntitle: A\n? [x]\n: y\ntitle: B\n---", "B"),
        ('---\ntitle: A\nsummary: "\\U99999999"\n---', "A"),
    ],
)
def test_front_matter_gives_the_title_and_no_text(matter, title):
    document = read(f"{matter}\nText.")
    assert (document.title, [block.text for block in document.blocks]) == (title, ["Text."])


@pytest.mark.parametrize("fields", ["tlp: red\ntlp: green", "tlp: green\nTLP: red"])
def test_a_marking_that_is_given_twice_is_the_stricter(fields):
    assert read(f"---\n{fields}\n---\nText.").marking == "TLP:RED"


def test_a_rule_at_the_top_is_no_front_matter():
    assert roles("---\n\nSome text.\n\n---\n") == [("body", "Some text.")]


def test_lists_nest_by_two_spaces_and_need_no_blank_line():
    blocks = read("It can:\n- spread\n  1. by mail\n  2. by USB\n- [x] hide").blocks
    assert [(block.text, block.item and block.item.depth) for block in blocks] == [
        ("It can:", None),
        ("spread", 1),
        ("by mail", 2),
        ("by USB", 2),
        ("hide", 1),
    ]


def test_tables_footnotes_and_code():
    text = (
        "It spreads.[^a]\n\n| ID | Use |\n|---|---|\n| T1 | Runs |\n\n```\n# x\n```\n\n[^a]: Note."
    )
    blocks = read(text).blocks
    assert roles(text) == [
        ("body", "It spreads."),
        *(("table", cell) for cell in ("ID", "Use", "T1", "Runs")),
        ("code", "# x"),
        ("footnote", "Note."),
    ]
    assert blocks[1].cell.header and not blocks[3].cell.header
    assert blocks[0].links[0].href[1:] in blocks[-1].anchors


def test_template_syntax_goes_except_from_code():
    text = (
        '{% include a.html %}\n{{< video src="a.mp4" >}}\n'
        'See [it]({{< ref "b.md" >}}) and `{% raw %}` and {{7*7}}.\n{: .note}\n\n'
        "{% highlight c %}\n# {% x %}\n{% endhighlight %}"
    )
    assert roles(text) == [("body", "See it and {% raw %} and {{7*7}}."), ("code", "# {% x %}")]
    assert read(text).blocks[0].links[0].href == "b.md"


def test_placeholders_and_lone_tags_are_text():
    text = "Put <username> in a <script> tag, in <b>bold</b>.\n\nMore text."
    assert roles(text) == [
        ("body", "Put <username> in a <script> tag, in bold."),
        ("body", "More text."),
    ]


def test_a_table_of_contents_reaches_derived_and_stated_ids():
    document = read("- [A & B](#a--b)\n- [C](#own)\n\n## A & B\n\nText.\n\n## C {#own}\n\nText.")
    assert document.toc == (TocEntry("A & B", 1, "a--b"), TocEntry("C", 1, "own"))
    assert [b.anchors for b in document.blocks if b.level] == [("a--b",), ("own",)]


def test_a_bold_line_above_its_paragraph_is_a_block():
    blocks = read("**Delivery**\nIt comes by mail.").blocks
    assert [(b.text, b.style.bold) for b in blocks] == [("Delivery", 1), ("It comes by mail.", 0)]


@pytest.mark.parametrize(
    "html", ["<!-- a --><b><!--", "<iframe src=a>", "<iframe src='a'/>", "<div><title>"]
)
def test_raw_html_left_open_swallows_nothing(html):
    assert roles(f"Before.\n\n{html}\n\nAfter.") == [("body", "Before."), ("body", "After.")]


def test_a_table_without_a_header_row():
    blocks = read("Uses:\n| T1 | Runs |\n| T2 | Hides |").blocks
    assert [(block.text, block.cell.column) for block in blocks[1:]] == [
        ("T1", 0),
        ("Runs", 1),
        ("T2", 0),
        ("Hides", 1),
    ]


def test_an_admonition_is_prose():
    assert roles('!!! note "Take care"\n\n    It spreads.')[-1] == ("body", "It spreads.")


def test_markdown_saved_as_text_with_a_line_for_each_paragraph():
    long = "It " + "really " * 20 + "spreads."
    assert roles(f"A report\nMay 4\n### Summary\n* An item\n{long}", "post.txt") == [
        ("body", "A report"),
        ("body", "May 4"),
        ("heading", "Summary"),
        ("list_item", "An item"),
        ("body", long),
    ]


def test_a_no_break_space_after_a_marker_is_a_space():
    clean = "## Loader\n\n- first\n\n1. second\n"
    typed = clean.replace(" ", "\xa0")
    assert read_document(typed.encode(), "a.md") == read_document(clean.encode(), "a.md")


def test_a_template_tag_in_a_sentence_stays_unless_a_generator_would_run_it():
    text = "The probe posts {% load os %} to the form."
    assert roles(text) == [("body", text)]
    assert roles(f"---\nlayout: post\n---\n{text}") == [("body", "The probe posts to the form.")]
