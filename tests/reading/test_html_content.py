import tarfile

import pytest

from outlinevec.reading import read_document
from outlinevec.reading.html import read_html

PROSE = [f"Paragraph {n} tells how the loader reached the network, at some length." for n in "123"]
ARTICLE = "<h1>Headline</h1>" + "".join(f"<p>{text}</p>" for text in PROSE)
MENU = "<div>" + "".join(f"<div><a href='/{n}'>Section {n}</a></div>" for n in range(12)) + "</div>"


def texts(html):
    return [block.text for block in read_html(html).blocks]


@pytest.mark.parametrize(
    "chrome",
    [
        "<nav><a href=/>Home</a></nav>",
        "<div><a href=/>Home</a> | <a href=/a>About</a> | <a href=/b>Blog</a></div>",
        "<div id=cookieBanner><p>We use cookies to improve your visit.</p></div>",
        "<div class='post-share'>Share this story with your friends.</div>",
        "<section id=comments><h2>Comments</h2>" + "<p>I disagree with all of it.</p>" * 40,
        "<footer><p>All rights reserved by the publisher.</p></footer>",
        "<p style='display: none'>Nobody sees this.</p>",
        "<form><label>Your address</label><input type=email><button>Join</button></form>",
    ],
)
def test_chrome_goes(chrome):
    assert texts(f"<div>{ARTICLE}</div>{chrome}") == ["Headline", *PROSE]


def test_unnamed_menus_and_teasers_around_an_article_go():
    teaser = "<div><h3><a href=/x>Another story entirely</a></h3><p>A taste of it.</p></div>"
    assert texts(f"{MENU}<div>{ARTICLE}</div><div>{teaser * 3}</div>") == ["Headline", *PROSE]


def test_teasers_inside_an_article_go():
    clutter = "<p>Read more: <a href=/x>Another story entirely</a></p><p>Advertisement</p>"
    assert texts(f"{MENU}<div>{ARTICLE}{clutter}</div>") == ["Headline", *PROSE]


@pytest.mark.parametrize("name", ["layout-with-sidebar", "ad-margins", "post comments-open"])
def test_a_wrapper_named_like_chrome_stays(name):
    assert texts(f"{MENU}<div class='{name}'>{ARTICLE}</div>") == ["Headline", *PROSE]


def test_a_section_about_cookies_is_no_cookie_banner():
    section = "<section id=cookie-theft><h2>Cookie theft</h2><p>It steals them.</p></section>"
    assert texts(f"{MENU}<div>{ARTICLE}{section}</div>")[-2:] == ["Cookie theft", "It steals them."]


@pytest.mark.parametrize(
    "part",
    [
        "<section><header><h2>Kept</h2></header><p>Last.</p></section>",
        "<h2 class='anchorWithStickyNavbar'>Kept</h2><p>Last.</p>",
        "<div class=code-toolbar><pre>Kept</pre></div><p>Last.</p>",
        "<div class='row gutter'><p>Kept</p></div><p>Last.</p>",
        "<div class=social-embed><blockquote>Kept</blockquote></div><p>Last.</p>",
        "<aside class=note><p>Kept</p></aside><p>Last.</p>",
    ],
)
def test_content_named_a_little_like_chrome_stays(part):
    assert texts(f"{MENU}<div>{ARTICLE}{part}</div>") == ["Headline", *PROSE, "Kept", "Last."]


def test_the_headline_is_the_articles_and_not_the_sites():
    page = f"<title>Site</title><header><h1>Site</h1></header>{MENU}<main>{ARTICLE}</main>"
    assert texts(page) == ["Headline", *PROSE]


def test_a_short_introduction_stays_beside_a_long_table():
    table = "<table><tr><th>ID<th>Use" + f"<tr><td>T<td>{PROSE[0]}" * 50 + "</table>"
    found = texts(f"{MENU}<div><h1>Name</h1><div><p>A worm.</p></div><div>{table}</div></div>")
    assert found[:4] == ["Name", "A worm.", "ID", "Use"]


def test_a_page_that_is_mostly_a_list_of_links_keeps_it():
    listing = "".join(f"<li><a href=/t{n}>A tool with number {n}</a>" for n in range(60))
    end = "<div><p>Last checked today.</p><p>It was checked by a script, which passed.</p></div>"
    found = texts(f"{MENU}<main>{ARTICLE}<h2>Tools</h2><ul>{listing}</ul>{end}</main>")
    assert found[:5] == ["Headline", *PROSE, "Tools"]
    assert len(found) == 67


def test_a_document_without_menus_is_kept_whole():
    assert texts(f"Draft<div>{ARTICLE}</div><p class=author>By the team</p>") == [
        "Draft",
        "Headline",
        *PROSE,
        "By the team",
    ]


@pytest.mark.slow
def test_a_real_reference_page_keeps_its_tables_and_footnotes(data_dir):
    with tarfile.open(data_dir / "corpora/security-attack.tar.xz") as archive:
        page = next(m for m in archive if m.name.endswith("software/S0366/index.html"))
        blocks = read_document(archive.extractfile(page).read(), "index.html").blocks
    notes = {anchor for block in blocks if block.role == "footnote" for anchor in block.anchors}
    cited = {link.href[1:] for block in blocks for link in block.links if link.start == link.end}
    assert len(cited) == 8 and cited <= notes
    assert (blocks[0].text, blocks[0].level) == ("WannaCry", 1)
    assert sum(block.role == "table" for block in blocks) > 80
    assert not any("[1]" in block.text or "Terms of Use" in block.text for block in blocks)


@pytest.mark.parametrize(
    ("box", "stays"),
    [
        ("<div class='about-author framed'><code>reed --wipe</code></div>", True),
        (f"<div class=promo>MD5 {'5e' * 16}</div>", True),
        ("<div id=sidebar-box><p>reed[.]example<p>192.0.2.7</div>", True),
        ("<p>The crew used these names:</p><div class=widget>Reed and Sedge</div>", True),
        ("<div class=about-author><p>The author has studied loaders for years.</p></div>", False),
        ("<div class=section id=signup-abuse><h2>Anyone joins</h2><p>{}</div>", True),
        ("<h2>Flaws</h2><p>Two.</p><section id=cookies><h2>No flag</h2><p>{}</section>", True),
        ("<div class=section id=newsletter><h2>Keep up</h2><p>Subscribe. {}</div>", False),
    ],
)
def test_a_box_inside_the_article_is_judged_by_what_it_holds(box, stays):
    box = box.format("The form takes any address that it is given, and checks none.")
    found = texts(f"{MENU}<article>{ARTICLE}{box}<p>{PROSE[0]}</article>")
    last = box.rpartition("</")[0].removesuffix("</code>").removesuffix("</p>").rpartition(">")[2]
    assert (last in found) == stays


def test_noscript_is_read_only_where_the_page_has_no_other_text():
    notice = "<noscript><p>This site works best with JavaScript enabled in your browser.</noscript>"
    assert texts(f"<noscript>{ARTICLE}</noscript><div id=app>Loading</div>")[1:4] == PROSE
    assert texts(f"{ARTICLE}{notice}") == ["Headline", *PROSE]
    assert texts(f"{notice}<div id=app></div>") == []


def test_a_power_gets_a_caret_and_an_ordinal_or_a_notes_mark_none():
    text = "2<sup>32</sup>, <b>10</b><sup>-3</sup>, 2<sup>n-1</sup>, 1<sup>st</sup> key<sup>2</sup>"
    assert texts(f"<p>{text}") == ["2^32, 10^-3, 2^(n-1), 1st key2"]


def test_a_highlighters_table_is_a_listing_without_its_line_numbers():
    cells = "<td class=hl-nums><div>1</div><div>2</div><td><div class=hl-pre><div>a()</div><div>b()"
    box = f"<div class='hl print-yes'><table><tr>{cells}</div></div></table></div>"
    blocks = read_html(f"{MENU}<article>{ARTICLE}{box}</article>").blocks
    assert [(block.role, block.text) for block in blocks[4:]] == [("code", "a()\nb()")]
