"""Feeds as they are really written, and the ways to them."""

import json

import brotli
import pytest
from tests.sources.blog import PROSE, answer, article, item, rss

from outlinevec.errors import UnreadableDocument
from outlinevec.sources.web import guard, transfer
from outlinevec.sources.web.robots import read_robots

pytestmark = pytest.mark.usefixtures("waits")


def paths(team, blog):
    return [identity.removeprefix(blog.url) for identity in team.entries()]


def test_a_bare_ampersand_is_one(blog, team):
    entry = item("/p?id=7&copy=1", content=PROSE, title="R&D&nbsp;&amp; more").replace(
        "&amp;c", "&c"
    )
    blog.pages = {"/feed": rss(entry)}
    team.follow(f"{blog.url}/feed").poll()
    assert b"<title>R&amp;D &amp; more</title>" in team.content(f"{blog.url}/p?copy=1&id=7")


def test_a_json_feed_and_its_next_page(blog, team):
    def feed(number, **more):
        post = {"id": number, "url": f"/{number}", "content_text": PROSE}
        dated = {**post, "date_published": f"2024-03-0{number}T09:00:00Z"}
        return json.dumps({"items": [dated], "version": "https://jsonfeed.org/version/1.1", **more})

    blog.pages = {"/f.json": feed(2, next_url="older"), "/older": feed(1)}
    team.follow(f"{blog.url}/f.json").poll()
    assert [entry.date for entry in team.entries().values()] == ["2024-03-01", "2024-03-02"]


def test_a_feeds_older_pages_are_read_once_and_again_after_a_flood(blog, team):
    def page(number, post):
        onward = (
            f'<link xmlns="http://www.w3.org/2005/Atom" rel="next" href="/f{(number + 1) % 8}"/>'
        )
        return rss(item(f"/{post}", content=PROSE)).replace("<channel>", f"<channel>{onward}")

    blog.pages = {f"/f{n}": page(n, n) for n in range(8)}
    assert (team.follow(f"{blog.url}/f0").poll().documents, len(blog.asked())) == (8, 8)
    assert (team.poll().faults, blog.asked()) == ([], ["/f0"])
    blog.pages |= {"/f0": page(0, "new"), "/f1": page(1, "pushed-on")}
    assert team.poll().documents == 10


def test_a_home_page_leads_to_its_feed_and_a_post_does_not(blog, team):
    named = '<link rel="alternate" type="application/rss+xml" href="{}">'
    head = named.format("/blog/comments/feed") + named.format("/blog/feed")
    blog.pages = {"/blog/": article(head=head), "/blog/post": article("A post.", head)}
    blog.pages["/blog/feed"] = rss(item("/a", content=PROSE))
    team.follow(f"{blog.url}/blog/", f"{blog.url}/blog/post").poll()
    assert paths(team, blog) == ["/a", "/blog/post"]


def test_a_text_sitemap_but_not_a_list_of_indicators(blog, other_blog, team):
    blog.pages = {
        "/map.txt": f"{blog.url}/a\r\n{blog.url}/b\r\n",
        "/a": article(),
        "/b": article("B"),
    }
    blog.pages["/iocs.txt"] = f"{other_blog.url}/gate.php\n"
    team.follow(f"{blog.url}/map.txt", f"{blog.url}/iocs.txt", allow_hosts=[other_blog.host]).poll()
    assert (paths(team, blog), other_blog.asked()) == (["/a", "/b", "/iocs.txt"], [])


def test_a_dump_at_an_address_gives_its_documents(blog, team):
    rows = ({"id": n, "title": f"Post {n}", "text": PROSE, "date": "2024-03-04"} for n in range(2))
    blog.pages = {"/d.jsonl": "\n".join(map(json.dumps, rows))}
    team.follow(f"{blog.url}/d.jsonl").poll()
    assert [entry.date for entry in team.entries().values()] == ["2024-03-04"] * 2


def test_brotli_is_undone_within_the_limit(blog):
    blog.pages = {"/a": answer(200, brotli.compress(b"a" * 900_000), Content_Encoding="br")}
    assert transfer.request(f"{blog.url}/a", ["127.0.0.1"], {}, 60, 10**6).content == b"a" * 900_000
    with pytest.raises(UnreadableDocument, match="too large"):
        transfer.request(f"{blog.url}/a", ["127.0.0.1"], {}, 60, 10_000)


@pytest.mark.parametrize(
    ("agent", "ours"),
    [
        ("OutlineVec", True),
        ("outlinevec/2.0", True),
        ("outline", False),
        ("vec", False),
        ("outlinevec-x", False),
    ],
)
def test_a_robots_group_is_ours_by_its_whole_token(agent, ours):
    rules = read_robots(
        f"User-agent: {agent}\rDisallow: /a\r\rUser-agent: *\rDisallow: /b".encode()
    )
    assert [rules.can_fetch(path, "outlinevec") for path in ("/a", "/b")] == [not ours, ours]


def test_a_proxy_carries_requests_and_the_guard_still_holds(blog, other_blog, team, monkeypatch):
    def unknown(host, *_, **__):
        if host.endswith(".example"):
            raise OSError(-2, "no such name")
        return real(host, *_, **__)

    real, home = guard.socket.getaddrinfo, "http://blog.example"
    monkeypatch.setattr(guard.socket, "getaddrinfo", unknown)
    monkeypatch.setenv("http_proxy", f"http://me:secret@{blog.host}")
    monkeypatch.setenv("no_proxy", "")
    links = "/a", f"{other_blog.url}/private", "http://intranet.example/inner"
    blog.pages = {f"{home}/feed": rss(*links), f"{home}/a": article()}
    assert team.follow(f"{home}/feed").poll().documents == 1
    assert "Proxy-Authorization" in blog.requests[0][1]
    assert blog.asked() == [f"{home}/{path}" for path in ("robots.txt", "feed", "a")]
    assert team.reasons() == dict.fromkeys(("private", "inner"), "forbidden address")

    monkeypatch.setenv("no_proxy", "localhost,127.0.0.1")
    other_blog.pages = {"/b": article()}
    assert team.follow(f"{other_blog.url}/b", prefix="t").poll().documents == 1
    assert blog.asked() == []


def test_a_certificate_file_that_is_not_there_is_named(blog, team, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "none.pem"))
    assert "SSL_CERT_FILE" in team.follow(f"{blog.url}/a").poll().faults[0]
