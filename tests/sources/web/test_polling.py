import gzip
import shutil
import subprocess
import sys
import threading
from itertools import count

import pytest
from tests.sources.blog import PROSE, answer, article, item, opml, rss

from outlinevec.reading import read_document
from outlinevec.sources.store import RawStore

pytestmark = pytest.mark.usefixtures("waits")


def sitemap(root, **changed):
    tag = "url" if root == "urlset" else "sitemap"
    rows = (f"<{tag}><loc>/{p}</loc><lastmod>{day}</lastmod></{tag}>" for p, day in changed.items())
    return f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{"".join(rows)}</{root}>'


def test_summaries_are_fetched_once_and_whole_posts_never(blog, team, waits):
    dated = item("/a", more="<pubDate>Sat, 02 Aug 2025 20:00:00 +0000</pubDate>")
    blog.pages = {"/feed": rss(dated, item("/b", content=PROSE)), "/a": article()}
    assert team.follow(f"{blog.url}/feed").poll().documents == 2
    assert blog.asked() == ["/feed", "/a"]
    assert team.content(f"{blog.url}/a") == article().encode()
    assert [entry.date for entry in team.entries().values()] == ["2025-08-02", None]
    written = team.workspace.manifest.stat()
    assert team.poll().faults == []
    assert (blog.asked(), blog.statuses[-1]) == (["/feed"], 304)
    assert team.workspace.manifest.stat().st_ino == written.st_ino
    assert waits == []


def test_a_post_that_scrolls_off_is_kept_and_an_edit_is_a_version(blog, team):
    blog.pages = {"/feed": rss("/a", "/b"), "/a": article("Port 80."), "/b": article("B")}
    team.follow(f"{blog.url}/feed").poll()
    blog.pages |= {"/feed": rss(item("/a", "Corrected.")), "/a": article("Port 443.")}
    assert team.poll().documents == 2
    assert b"443" in team.content(f"{blog.url}/a")
    assert len(team.versions()) == 3


def test_a_page_that_differs_on_every_fetch_is_one_version_until_edited(blog, team):
    visits, text = count(), ["Before."]

    def page(handler):
        n = next(visits)
        noise = f"<script>nonce={n}</script><div>{n} views</div><aside>Ad {'x' * n}</aside>"
        noise += f"<a href='/b'>Related {'x' * n}</a><p>{PROSE} Built at 10:0{n}.</p></body>"
        answer(200, article(text[0]).replace("</body>", noise))(handler)

    blog.pages = {"/a": page}
    team.follow(f"{blog.url}/a")
    for expected in (1, 1, 1):
        team.poll()
        assert len(team.versions()) == expected
    text[0] = "After."
    team.poll()
    assert len(team.versions()) == 2


def test_a_listing_that_always_claims_a_change_is_soon_doubted(blog, team):
    blog.pages = {"/map": [sitemap("urlset", a=n) for n in range(9)], "/a": article()}
    team.follow(f"{blog.url}/map")
    for _ in range(9):
        team.poll()
    assert blog.asked().count("/a") == 6


def test_an_unannounced_edit_is_found_on_a_recheck(blog, team):
    blog.pages = {"/feed": rss("/a"), "/a": article()}
    team.follow(f"{blog.url}/feed", recheck_days=0).poll()
    blog.pages["/a"] = article("Edited.")
    team.poll()
    assert b"Edited" in team.content(f"{blog.url}/a")


def test_other_ways_to_a_post_make_no_duplicates(blog, team):
    links = ("/a", "/a?utm_source=rss#top", "/short", "/a/", "/a?campaign=7")
    page = article(head='<link rel="canonical" href="/a">')
    blog.pages = {"/feed": rss(*links), "/also": rss("/a"), "/a": page, "/a/": page}
    blog.pages["/short"] = answer(301, Location="/a?utm_medium=x")
    team.follow(f"{blog.url}/feed", f"{blog.url}/also").poll()
    assert {key: one.source for key, one in team.entries().items()} == {f"{blog.url}/a": "s0"}
    assert len(team.versions()) == 1


def test_one_canonical_link_on_every_page_loses_no_post(blog, team):
    posts = {f"/?p={n}": article(n, '<link rel="canonical" href="/">') for n in ("x", "y", "z")}
    blog.pages = {"/feed": rss(*posts), **posts}
    assert team.follow(f"{blog.url}/feed").poll().documents == 3


def test_a_failed_article_is_tried_again_though_the_feed_is_unchanged_or_moved_on(blog, team):
    blog.pages = {"/feed": rss("/a", "/b", "/c"), "/a": answer(500), "/": article()}
    blog.pages["/c"] = answer(302, Location="/")
    assert team.follow(f"{blog.url}/feed").poll().documents == 0
    assert team.reasons() == {"a": "HTTP 500", "b": "HTTP 404", "c": "gone"}
    blog.pages["/a"] = article()
    assert team.poll().documents == 1
    assert 304 in blog.statuses
    blog.pages |= {"/feed": rss("/a"), "/b": article("B")}
    assert team.poll().documents == 2
    assert team.reasons() == {"c": "gone"}


def test_a_feeds_own_text_stands_in_until_the_page_can_be_had(blog, team):
    blog.pages = {"/feed": rss(item("/a", content="<p>A short post.</p>"))}
    team.follow(f"{blog.url}/feed").poll()
    assert b"A short post." in team.content(f"{blog.url}/a")
    blog.pages["/a"] = article()
    team.poll()
    assert team.content(f"{blog.url}/a") == article().encode()


def test_pages_can_be_preferred_to_a_feeds_text(blog, team):
    blog.pages = {"/feed": rss(item("/a", content=PROSE)), "/a": article()}
    team.follow(f"{blog.url}/feed", fetch_pages=True).poll()
    assert team.content(f"{blog.url}/a") == article().encode()


def test_a_sitemap_index_leads_to_the_pages_that_changed(blog, team):
    stated = '<meta property="article:published_time" content="2020-01-02T03:00:00Z">'
    blog.pages = {
        "/index": sitemap("sitemapindex", posts="2024-01-01", index=""),
        "/posts": gzip.compress(sitemap("urlset", a="2024-01-01", b="2024-01-01").encode()),
        "/a": article(head=stated),
        "/b": article("B"),
    }
    team.follow(f"{blog.url}/index").poll()
    assert [entry.date for entry in team.entries().values()] == ["2020-01-02", None]
    blog.asked()
    blog.pages["/posts"] = sitemap("urlset", a="2024-01-01", b="2024-02-02")
    team.poll()
    assert blog.asked() == ["/index", "/posts", "/b"]


def test_exclude_applies_to_pages_and_can_be_undone(blog, team):
    blog.pages = {"/feed": rss("/tag/x", "/a"), "/a": article(), "/tag/x": article("Tag")}
    for exclude, documents in ((["tag/*"], 1), ([], 2), (["tag/*"], 1)):
        assert team.follow(f"{blog.url}/feed", exclude=exclude).poll().documents == documents
    assert blog.asked().count("/tag/x") == 1


def test_a_local_opml_file_configures_its_feeds(blog, other_blog, team, tmp_path):
    for server in (blog, other_blog):
        server.pages = {"/feed": rss("/a"), "/a": article()}
    listed = tmp_path / "subscriptions.xml"
    listed.write_text(opml(*(f"{s.url}/feed" for s in (blog, other_blog)), f"{blog.url}/gone"))
    polled = team.follow(listed).poll()
    assert (polled.documents, polled.read) == (2, 1)
    assert polled.faults == [f"source s0: {blog.url}/gone: HTTP 404: the server did not give it"]
    listed.write_text("damaged")
    polled = team.poll()
    assert (polled.documents, polled.read) == (2, 0)


@pytest.mark.parametrize("broken", [article(), "", rss("/b")[:-20]], ids=["page", "empty", "cut"])
def test_a_broken_feed_is_recorded_and_the_rest_go_on(blog, team, broken):
    blog.pages = {"/one": rss("/a"), "/two": rss(), "/a": article(), "/b": article("B")}
    team.follow(f"{blog.url}/one", f"{blog.url}/two").poll()
    blog.pages |= {"/one": answer(200, broken), "/two": rss("/b")}
    polled = team.poll()
    [failing] = team.status().failing
    assert (polled.documents, len(polled.faults), failing.name) == (2, 1, "s0")
    assert "broken feed" in failing.faults[0] and failing.last_read
    blog.pages["/one"] = rss("/a")
    assert team.poll().faults == team.status().failing == []


def test_a_page_where_a_feed_should_be_is_no_document(blog, team):
    blog.pages = {"/index.xml": article("Down for maintenance.")}
    polled = team.follow(f"{blog.url}/index.xml").poll()
    assert (polled.documents, polled.read) == (0, 0)


def test_the_servers_charset_and_type_reach_the_reader(blog, team):
    served = "Загрузчик\n=========\n\nОн пишет файл.".encode("iso8859_5")
    blog.pages = {"/a": answer(200, served, Content_Type="text/markdown; charset=iso-8859-5")}
    team.follow(f"{blog.url}/a").poll()
    [entry], [version] = team.entries().values(), team.versions()
    blocks = read_document(team.content(entry.identity), entry.path).blocks
    assert [(b.role, b.text) for b in blocks] == [
        ("heading", "Загрузчик"),
        ("body", "Он пишет файл."),
    ]
    assert entry.path.endswith("/a.md")
    assert RawStore(team.workspace.raw).path(version.served_hash).read_bytes() == served


def test_a_renamed_source_and_a_lost_catalog_keep_old_posts(blog, team):
    blog.pages = {"/feed": [rss("/a"), rss()], "/a": article()}
    team.follow(f"{blog.url}/feed").poll()
    assert team.follow(f"{blog.url}/feed", prefix="renamed").poll().documents == 1
    before = team.entries()
    team.workspace.catalog.unlink()
    team.poll()
    assert team.entries() == before


def test_lost_bytes_are_fetched_again(blog, team):
    blog.pages = {"/feed": rss("/a", item("/b", content=PROSE)), "/a": article()}
    team.follow(f"{blog.url}/feed").poll()
    shutil.rmtree(team.workspace.raw)
    team.poll()
    assert [PROSE.strip().encode() in team.content(name) for name in team.entries()] == [True] * 2


def test_a_killed_poll_loses_nothing(blog, team):
    reached = threading.Event()

    def stall(_):
        reached.set()
        blog.closing.wait()

    blog.pages = {"/feed": rss("/a", "/b", "/c"), "/a": article(), "/c": article("C")}
    blog.pages["/b"] = [stall, article("B")]
    team.follow(f"{blog.url}/feed")
    command = [sys.executable, "-m", "outlinevec_flows", "-C", team.workspace.root, "ingest"]
    with subprocess.Popen(command) as process:
        arrived = reached.wait(120)
        process.kill()
    assert arrived and blog.asked() == ["/feed", "/a", "/b"]
    blog.pages["/feed"] = rss()
    assert team.poll().documents == 3
    assert "/a" not in blog.asked()
