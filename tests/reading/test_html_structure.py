import pytest

from outlinevec.document import Cell, Style, TocEntry
from outlinevec.reading.html import read_html


def texts(html):
    return [block.text for block in read_html(html).blocks]


def roles(html):
    return [(block.role, block.text) for block in read_html(html).blocks]


def items(html):
    return [(b.text, b.item and (b.item.depth, b.item.number)) for b in read_html(html).blocks]


def links(block):
    return [(block.text[link.start : link.end], link.href) for link in block.links]


def test_metadata():
    document = read_html(
        "<title> A &amp; B | Site</title><meta property='og:site_name' content='Site'>"
        "<link rel=canonical href='https://example.org/a'><article><p>Text.</p></article>"
    )
    assert (document.title, document.site) == ("A & B | Site", "Site")
    assert document.url == "https://example.org/a"
    assert [block.text for block in document.blocks] == ["Text."]


def test_headings_have_levels_and_anchors_but_no_permalinks():
    blocks = read_html(
        "<h2 id=a>One<a href='#a'>¶</a></h2><a name=b></a><h4>Two<br>lines</h4>"
        "<div role=heading aria-level=3>Three</div><p>Text.</p>"
    ).blocks
    assert [(b.text, b.level, b.anchors) for b in blocks[:3]] == [
        ("One", 2, ("a",)),
        ("Two lines", 4, ("b",)),
        ("Three", 3, ()),
    ]


def test_a_numbered_list_inside_a_bullet_keeps_its_items():
    html = "<ul><li>Steps:<ol><li>Drop</li><li>Run</li></ol>Then wait.</li><li>Exit</li></ul>"
    assert items(html) == [
        ("Steps:", (1, 0)),
        ("Drop", (2, 0)),
        ("Run", (2, 1)),
        ("Then wait.", (1, 0)),
        ("Exit", (1, 1)),
    ]


def test_a_list_directly_inside_a_list_is_nested():
    assert items("<ul><li>A</li><ul><li>B</li></ul></ul>") == [("A", (1, 0)), ("B", (2, 0))]


def test_an_item_that_wraps_paragraphs_or_is_only_a_link_is_an_item():
    html = "<ul><li><p>A.</p><div><p>B.</p></div></li><li><a href=/x>Link</a></li></ul>"
    assert items(html) == [("A.", (1, 0)), ("B.", (1, 0)), ("Link", (1, 1))]
    assert {role for role, _ in roles(html)} == {"list_item"}


@pytest.mark.parametrize("introduction", ["It can:", "<p>It can:</p>", "<b>It can:</b>"])
def test_an_introduction_inside_the_list_element_is_kept(introduction):
    assert items(f"<ul>{introduction}<li>Spread</li></ul>") == [
        ("It can:", None),
        ("Spread", (1, 0)),
    ]


def test_a_definition_is_nested_under_its_term():
    assert items("<dl><dt>C2</dt><dd>A server.</dd><dt>RAT</dt><dd>A tool.</dd></dl>") == [
        ("C2", (1, 0)),
        ("A server.", (2, 0)),
        ("RAT", (1, 1)),
        ("A tool.", (2, 0)),
    ]


def test_text_directly_in_the_body_or_around_a_br_is_kept():
    html = "<body>First.<br>Second<br><br>Third goes<br>on here.<p>Fourth.</p>Fifth.</body>Sixth."
    assert texts(html) == ["First.", "Second", "Third goes on here.", "Fourth.", "Fifth. Sixth."]


def test_inline_code_stays_in_its_sentence_and_listings_are_code():
    html = (
        "<p>It runs <code>cmd /c</code> and <kbd>exit</kbd>.</p><p><code>whoami</code></p>"
        "<pre><span class=comment># a</span>\n  b &lt;c&gt;<br>d</pre>"
    )
    assert roles(html) == [
        ("body", "It runs cmd /c and exit."),
        ("code", "whoami"),
        ("code", "# a\n  b <c>\nd"),
    ]


def test_line_numbers_are_not_code():
    html = "<table><tr><td class=gutter><pre>1\n2</pre><td><pre>a\nb</pre></table>"
    assert roles(html) == [("code", "a\nb")]


def test_captions_details_and_a_form_around_the_page_stay():
    html = (
        "<form><input name=q><figure><img src=a><figcaption>A map.</figcaption></figure>"
        "<details><summary>More</summary><p>Folded text.</p></details></form>"
    )
    assert roles(html) == [("caption", "A map."), ("body", "More"), ("body", "Folded text.")]


def test_links_have_offsets_and_titles():
    (block,) = read_html(
        "<p>  See <a href=/a title='The A'> the\n <b>first</b> </a> and <a href=/b>b</a>"
        "<a href=/c><img src=c></a>, \ufdd0ok.</p>"
    ).blocks
    assert block.text == "See the first and b, ok."
    assert links(block) == [("the first", "/a"), ("b", "/b")]
    assert block.links[0].title == "The A"


def test_a_link_around_a_space_is_no_footnote_mark():
    (block,) = read_html("<p>It spreads.<a href=/a> </a></p>").blocks
    assert (block.text, block.links) == ("It spreads.", ())


def test_a_paragraph_or_a_listing_of_many_pieces_stays_one_block():
    pieces = "<label>a</label><a href=/b>b</a><button>c</button> " * 200
    paragraph, listing = read_html(f"<p>{pieces}</p><pre>{'<div>x</div>' * 200}</pre>").blocks
    assert (paragraph.text, links(paragraph)) == (" ".join(["ab"] * 200), [("b", "/b")] * 200)
    assert listing.text == "\n".join("x" * 200)


def test_cells_have_spans_headers_and_links():
    blocks = read_html(
        "<table><caption>Uses</caption><tr><th>ID<th colspan=2>Use"
        "<tr class=metadata><td rowspan=2><a href=/t1>T1</a><td>a<td class=comment>b"
        "<tr><td colspan=x>c<td><p>d</p><p>e</p></table>"
    ).blocks
    assert [(block.text, block.cell) for block in blocks] == [
        ("Uses", None),
        ("ID", Cell(0, 0, 0, header=True)),
        ("Use", Cell(0, 0, 1, header=True, column_span=2)),
        ("T1", Cell(0, 1, 0, row_span=2)),
        ("a", Cell(0, 1, 1)),
        ("b", Cell(0, 1, 2)),
        ("c", Cell(0, 2, 1)),
        ("d", Cell(0, 2, 2)),
        ("e", Cell(0, 2, 2)),
    ]
    assert links(blocks[3]) == [("T1", "/t1")]


def test_a_layout_table_is_no_table():
    html = "<table><tr><td>Side.<td><h1>Title</h1><p>Text.</p></table>"
    assert roles(html) == [("body", "Side."), ("heading", "Title"), ("body", "Text.")]


@pytest.mark.parametrize(
    ("html", "style"),
    [
        ("<p><b>Text</b></p>", Style(12, bold=1)),
        ("<p><b>ab</b> <i>cd</i></p>", Style(12, 0.5, 0.5)),
        ("<p style='font-size:24px;font-weight:700'>Text</p>", Style(18, bold=1)),
        ("<div style='font-size:10pt'><span style='font-size:150%'>Text</span></div>", Style(15)),
        ("<p><font size=5>Text</font></p>", Style(18)),
        ("<b style='font-weight:normal'><p>Text</p></b>", Style(12)),
        ("<style>.c1{font-size:20pt}</style><p class=c1>Text</p>", Style(20)),
    ],
)
def test_style(html, style):
    (block,) = read_html(html).blocks
    assert (block.role, block.style) == ("body", style)


@pytest.mark.parametrize(
    ("mark", "note"),
    [
        ("<sup><a href='#n'>1</a></sup>", "<p id=n>The note.</p>"),
        ("<a href='#n'><sup>1</sup></a>", "<a name=n></a><p>1. The note.</p>"),
        (" <a name=r href='#n'>[1]</a>", "<p><a name=n href='#r'>[1]</a> The note.</p>"),
        ("<a role=doc-noteref href='#n'>1</a>", "<footer><p id=n>The note.</p></footer>"),
        (
            "<sup id=r><a href='#n'>[note 1]</a></sup>",
            "<ol><li id=n>^ <a href='#r'><sup>a</sup></a> The note. <a href='#r'>↩</a></ol>",
        ),
        (
            "<span onclick=goTo('n')><sup><a href='https://example.org'>[1]</a></sup></span>",
            "<ol><li><span id=n>The note.</span></li></ol>",
        ),
        ("<a href=\"javascript:show('n')\">[1]</a>", "<div id=n><sup>1</sup> The note.</div>"),
    ],
)
def test_a_mark_leaves_the_text_and_reaches_its_note(mark, note):
    body, footnote = read_html(f"<p>It spreads.{mark} It hides.</p>{note}").blocks
    assert body.text == "It spreads. It hides."
    assert [(link.start, link.end, link.href) for link in body.links] == [(11, 11, "#n")]
    assert (footnote.role, footnote.text, footnote.item) == ("footnote", "The note.", None)
    assert "n" in footnote.anchors


def test_exponents_stay_and_marks_without_notes_go():
    html = "<p>Try 2<sup>32</sup> keys<sup>[3]</sup>, or so.<sup>[citation needed]</sup></p>"
    assert texts(html) == ["Try 2^32 keys, or so."]


@pytest.mark.parametrize("wrapper", ["<nav>{}</nav>", "<div><h2>Contents</h2>{}</div>", "{}"])
def test_a_table_of_contents_leaves_the_text(wrapper):
    toc = "<ul><li><a href='#a'>One</a><ul><li><a href='#b'>Two</a></ul></ul>"
    document = read_html(f"{wrapper.format(toc)}<p id=a>First.</p><p id=b>Second.</p>")
    assert document.toc == (TocEntry("One", 1, "a"), TocEntry("Two", 2, "b"))
    assert [block.text for block in document.blocks] == ["First.", "Second."]


def test_links_back_to_earlier_sections_are_no_table_of_contents():
    document = read_html(
        "<p id=a>First.</p><p id=b>Second.</p>"
        "<ul><li><a href='#a'>One</a><li><a href='#b'>Two</a></ul>"
    )
    assert not document.toc
    assert links(document.blocks[-1]) == [("Two", "#b")]
