import gzip
import shutil
import ssl
import subprocess
import zlib
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from tests.sources.blog import Blog, answer, article, opml, rss

from outlinevec.errors import UnreadableDocument
from outlinevec.sources.catalog import CatalogPause, open_catalog
from outlinevec.sources.web import transfer

pytestmark = pytest.mark.usefixtures("waits")


def get(blog, seconds=60, size=10_000):
    return transfer.request(f"{blog.url}/a", ["127.0.0.1"], {}, seconds, size)


def test_robots_txt_is_obeyed_after_a_redirect_too(blog, team, waits):
    blog.pages = {
        "/robots.txt": "\ufeffUser-agent: outlinevec\nDisallow: /private\nCrawl-delay: 7",
        "/feed": rss("/private/a", "/b"),
        "/b": answer(302, Location="/private/b"),
    }
    team.follow(f"{blog.url}/feed").poll()
    assert blog.asked() == ["/feed", "/b"]
    assert team.reasons() == {"a": "robots.txt", "b": "robots.txt"}
    assert waits == pytest.approx([7])


def test_a_failing_robots_txt_allows_nothing_unless_it_is_switched_off(blog, team):
    blog.pages = {"/robots.txt": answer(503), "/a": article()}
    assert "(robots.txt)" in team.follow(f"{blog.url}/a").poll().faults[0]
    assert blog.asked() == []
    assert team.follow(f"{blog.url}/a", robots=False).poll().documents == 1


def test_sources_on_one_host_share_its_pace(blog, other_blog, team, waits):
    blog.pages = other_blog.pages = {"/a": article(), "/b": article("B")}
    team.follow(f"{blog.url}/a", f"{other_blog.url}/a", f"{blog.url}/b", delay_seconds=3).poll()
    assert waits == pytest.approx([3])


def test_what_time_does_not_allow_is_left_for_the_next_poll(blog, team):
    blog.pages = {"/feed": rss("/a"), "/a": article()}
    assert team.follow(f"{blog.url}/feed", max_minutes=1e-12).poll().documents == 0
    assert team.follow(f"{blog.url}/feed").poll().documents == 1


def test_a_passing_failure_is_retried_with_growing_waits(blog, team, waits):
    blog.pages = {"/a": [answer(502), lambda handler: None, article()]}
    assert team.follow(f"{blog.url}/a").poll().documents == 1
    assert waits == [0.5, 1.0]


def test_a_short_retry_after_is_waited_out(blog, team, waits):
    blog.pages = {"/a": [answer(429, Retry_After="25"), article()]}
    assert team.follow(f"{blog.url}/a").poll().documents == 1
    assert max(waits) > 1


@pytest.mark.parametrize("as_date", [False, True])
def test_a_long_retry_after_holds_across_polls(blog, team, as_date):
    later = format_datetime(datetime.now(UTC) + timedelta(hours=1), True) if as_date else "3600"
    blog.pages = {"/feed": rss("/a", "/b"), "/b": article("B")}
    blog.pages["/a"] = [answer(503, Retry_After=later), article()]
    team.follow(f"{blog.url}/feed").poll()
    assert blog.asked() == ["/feed", "/a"]
    assert "asked to wait until" in team.poll().faults[0]
    assert blog.requests == []
    with open_catalog(team.workspace.catalog) as session:
        session.get_one(CatalogPause, blog.host).until -= timedelta(hours=1)
    assert team.poll().documents == 2


@pytest.mark.parametrize("start", [b"", b"HTTP/1.0 200 OK\r\nX: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_an_answer_that_drips_is_cut_off(blog, start):
    def drip(handler):
        handler.wfile.write(start)
        while not blog.closing.wait(0.02):
            handler.wfile.write(b"x" if start else b"")

    blog.pages = {"/a": drip}
    with pytest.raises(UnreadableDocument, match="timeout"):
        get(blog, seconds=0.3)


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        (answer(200, bytes(10_001)), "too large"),
        (answer(200, Content_Length="99999999999"), "too large"),
        (answer(200, gzip.compress(bytes(10**6)), Content_Encoding="gzip"), "too large"),
        (answer(200, zlib.compress(bytes(10**6)), Content_Encoding="deflate"), "too large"),
        (answer(200, gzip.compress(gzip.compress(bytes(10**6)))), "too large"),
        (answer(200, gzip.compress(b"text")[:-6], Content_Encoding="gzip"), "truncated"),
        (answer(200, "half", Content_Length="8"), "unreachable"),
    ],
    ids=range(7),
)
def test_an_answer_too_large_or_cut_short_is_refused(blog, page, reason):
    blog.pages = {"/a": page}
    with pytest.raises(UnreadableDocument, match=reason):
        get(blog)


def test_tls_goes_to_the_checked_address_and_verifies_the_name(tmp_path, monkeypatch):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    making = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert"
    naming = "-subj /CN=blog.invalid -addext subjectAltName=DNS:blog.invalid"
    subprocess.run(["openssl", *making.split(), *naming.split()], cwd=tmp_path, check=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    monkeypatch.setattr(transfer, "_transport", transfer._transport.__wrapped__)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    blog = Blog()
    blog.socket = context.wrap_socket(blog.socket, server_side=True)
    blog.pages = {"/a": answer(200, "text", Content_Length="4")}

    def ask(name):  # no name server knows it
        return transfer.request(f"https://{name}:{blog.server_port}/a", ["127.0.0.1"], {}, 60, 99)

    with blog.running():
        assert ask("blog.invalid").content == b"text"
        with pytest.raises(UnreadableDocument, match="CERTIFICATE_VERIFY_FAILED"):
            ask("other.invalid")
    assert [headers["Host"] for _, headers in blog.requests] == [f"blog.invalid:{blog.server_port}"]


def test_links_and_redirects_stay_off_files_and_other_private_hosts(
    blog, other_blog, team, tmp_path
):
    (tmp_path / "note").write_text("Mine.")
    other_blog.pages = {"/a": article(), "/b": article("B")}
    blog.pages = {
        "/feed": rss(f"{other_blog.url}/a", "/b", (tmp_path / "note").as_uri(), "/c", "/loop"),
        "/b": answer(302, Location=f"{other_blog.url}/b"),
        "/c": answer(302, Location=(tmp_path / "note").as_uri()),
        "/loop": answer(302, Location="/loop"),
    }
    assert team.follow(f"{blog.url}/feed").poll().documents == 0
    forbidden = dict.fromkeys(["a", "b", "c", "note"], "forbidden address")
    assert team.reasons() == {**forbidden, "loop": "redirect loop"}
    assert other_blog.requests == []
    assert team.follow(f"{blog.url}/feed", allow_hosts=[other_blog.host]).poll().documents == 2


def test_the_feeds_of_a_fetched_opml_list_are_links(blog, other_blog, team):
    blog.pages = {"/list": opml("/feed", f"{other_blog.url}/feed"), "/feed": rss("/a")}
    blog.pages["/a"] = article()
    polled = team.follow(f"{blog.url}/list").poll()
    assert polled.documents == 1 and "forbidden address" in polled.faults[0]
    assert other_blog.requests == []


def test_credentials_reach_their_host_and_nothing_else(blog, other_blog, team, monkeypatch, caplog):
    monkeypatch.setenv("FEED_PASSWORD", "hush/1")
    links = ("/a?token=hush2", "/b", f"http://me:hush3@{blog.host}/gone")
    blog.pages = {"/feed?token=hush4": rss(*links), "/a?token=hush2": [answer(403), article()]}
    blog.pages["/b"] = answer(302, Location=f"{other_blog.url}/b?sig=hush5")
    other_blog.pages = {"/b": article("B")}
    home = f"http://me:$FEED_PASSWORD@{blog.host}"
    team.follow(f"{home}/feed?token=hush4", f"{home}/x?token=hush6", allow_hosts=[other_blog.host])
    caplog.set_level("INFO")
    polls = [team.poll(), team.poll()]
    assert [polled.documents for polled in polls] == [1, 2]
    assert {headers["Authorization"] for _, headers in blog.requests} == {"Basic bWU6aHVzaC8x"}
    assert {headers["Authorization"] for _, headers in other_blog.requests} == {None}
    said = f"{polls} {team.status()} {team.params!r} {team.params.sources[0].model_dump()}"
    assert "hush" not in said + caplog.text
    for stored in (team.workspace.catalog, team.workspace.manifest):
        assert b"hush" not in stored.read_bytes()
