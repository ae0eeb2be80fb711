import pytest
from tests.sources.blog import PROSE, article, item, opml, rss

from outlinevec.errors import UnreadableDocument
from outlinevec.reading import read_document
from outlinevec.sources.web.listings import listing_kind, read_listing

BASE = "https://blog.test/news/feed"


def read(text, charset=None):
    return read_listing(text.encode() if isinstance(text, str) else text, charset, BASE)


def atom(entry):
    return f'<feed xmlns="http://www.w3.org/2005/Atom"><entry>{entry}</entry></feed>'


@pytest.mark.parametrize(
    ("summary", "content", "whole", "stands_in"),
    [
        ("A teaser.", f"<p>{PROSE}</p>", True, True),
        ("A teaser.", None, False, False),
        ("A teaser.", f"<p>{PROSE} [&#8230;]</p>", False, False),
        ("A teaser.", f"<p>{PROSE}</p><a href='/a'>Continue reading</a>", False, False),
        ("A teaser.", "<p>One line.</p>", False, True),
        (PROSE, PROSE, False, True),
        (PROSE * 5, None, False, True),
    ],
    ids=range(7),
)
def test_a_whole_post_is_told_from_a_summary(summary, content, whole, stands_in):
    [post] = read(rss(item("a", summary, content)))
    assert post.url == "https://blog.test/news/a"
    assert (post.whole, post.content is not None) == (whole, stands_in)


def test_a_post_from_a_feed_keeps_its_title_and_structure():
    body = f'<h2 id="x">Delivery</h2><p>{PROSE}</p><ul><li>A macro</li><li>A link</li></ul>'
    [post] = read(rss(item("a", content=body, title="Q&amp;A on loaders")))
    document = read_document(post.content, "a.html")
    assert document.title == "Q&A on loaders"
    assert [block.role for block in document.blocks][-4:] == ["heading", "body", *["list_item"] * 2]


def test_posts_without_pages_of_their_own_are_kept_apart():
    shared = [item(f"/log#{n}", content=f"<p>Change {n}.</p>", title=f"v{n}") for n in (1, 2)]
    posts = read(rss(*shared, item("", "A note."), "<item></item>"))
    assert len({post.anchor for post in posts}) == len(posts) == 3
    assert all(post.whole for post in posts)


def test_a_date_of_change_stands_in_only_for_a_missing_date_of_publication():
    changed = '<link href="a"/><updated>2024-05-06T10:00:00Z</updated>'
    assert read(atom(changed))[0].published.year == 2024
    [post] = read(atom(f"{changed}<published>2023-01-02T10:00:00Z</published>"))
    assert post.published.year == 2023
    dated = '<dc:date xmlns:dc="http://purl.org/dc/elements/1.1/">2022-03-04</dc:date>'
    assert read(rss(item("a", more=dated)))[0].published.year == 2022


@pytest.mark.parametrize(
    ("encoding", "declared", "charset"),
    [
        ("utf-8-sig", "", None),
        ("utf-16", ' encoding="UTF-16"', None),
        ("cp1251", ' encoding="windows-1251"', None),
        ("koi8_r", ' encoding="utf-8"', "koi8-r"),
        ("utf-8", ' encoding="iso-8859-1"', "us-ascii"),
    ],
)
def test_every_encoding_gives_the_same_posts(encoding, declared, charset):
    feed = rss(item("a", content=f"<p>Загрузчик. {PROSE}</p>"))
    assert read(feed.replace("?>", f"{declared}?>\r\n").encode(encoding), charset) == read(feed)


def test_common_mistakes_in_xml_are_forgiven():
    assert read("\n" + rss(item("a", title="R & D &nbsp;")))[0].url.endswith("/a")
    assert read(opml("/f?a=1&b=2"))[0].url == "https://blog.test/f?a=1&b=2"
    assert read(rss()) == read("<urlset/>") == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (rss("a", "b")[:-30], "stops before its end"),
        (article(), "neither"),
        (opml("/a&#xD800;"), "in its entries"),
        ('<!DOCTYPE rss [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><rss>&b;</rss>', "entities"),
        ('<!DOCTYPE urlset [<!ENTITY a SYSTEM "a.txt">]><urlset>&a;</urlset>', "entities"),
        ('<!DOCTYPE opml [<!ENTITY a "aa">]><opml>&a;</opml>'.encode("utf-16"), "entities"),
    ],
    ids=range(6),
)
def test_a_broken_listing_is_refused(text, cause):
    with pytest.raises(UnreadableDocument, match=cause):
        read(text)


def test_a_page_that_quotes_a_feed_is_no_listing():
    assert listing_kind(article("<rss></rss>").encode()) is None


def test_real_feeds(real_documents):
    feeds = {path.name: read(path.read_bytes()) for path in (real_documents / "feeds").iterdir()}
    assert all(post.url.startswith("https://") for posts in feeds.values() for post in posts)
    assert not any(post.content for post in feeds["forensicitguy-atom.xml"])
    assert not any(post.whole for post in feeds["randhome-rss.xml"])
    first = feeds["misp-atom.xml"][0]
    assert first.whole and first.published.date().isoformat() == "2016-08-01"


def test_a_stray_byte_spoils_no_other_character():
    feed = rss(item("a", content=f"<p>Café, Загрузчик. {PROSE}</p>"), item("b", "It?s."))
    assert read(feed.encode().replace(b"It?s", b"It\x92s"))[0] == read(feed)[0]
