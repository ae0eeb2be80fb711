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
