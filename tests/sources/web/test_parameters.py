"""Parameters that may be a credential, or may choose the page."""

import json
import re
from itertools import count

import pytest
from tests.sources.blog import answer, article, item, rss

from outlinevec.sources import addresses
from outlinevec.sources.addresses import canonical, public
from outlinevec.sources.web import links, posts

OPAQUE = ("hush1f0c9a7be2d84c55", "hush2e7d1b3ca9f06d11")


def serve(blog, *paths):
    blog.pages["/feed"] = rss(*(item(path, title=f"Post {path[-4:]}") for path in paths))
    for path in paths:
        blog.pages.setdefault(path, article(f"Rule {len(blog.pages)}"))


def nothing_is_stored(team):
    places = (team.workspace.catalog, team.workspace.manifest)
    return not any(b"hush" in place.read_bytes() for place in places)


@pytest.mark.parametrize(
    ("query", "kept"),
    [
        ("sig=1001", "sig=1001"),
        ("signature=AgentTesla", "signature=AgentTesla"),
        (f"signature={OPAQUE[0]}", ""),
        ("Expires=9&Signature=abc", "Expires=9"),
        ("X-Amz-Signature=12", ""),
    ],
)
def test_only_a_number_or_a_name_stays_in_an_identity(query, kept):
    assert canonical(f"https://a.test/p?{query}") == f"https://a.test/p?{kept}".rstrip("?")
    assert "sig" not in public(f"https://a.test/p?{query}").lower()


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, ("1001", "1002")) for name in ("sig", "signature", "token", "code")),
        *((name, OPAQUE) for name in ("signature", "key", "page_token")),
    ],
)
def test_pages_that_differ_in_one_parameter_are_two(blog, team, name, values, together):
    first, second = (f"/p?{name}={value}" for value in values)
    team.follow(f"{blog.url}/feed")
    for paths in [(first, second)] if together else [(first,), (second, first)]:
        serve(blog, *paths)
        team.poll()
    before = team.entries()
    assert len({entry.content_hash for entry in before.values()}) == 2
    serve(blog, second, first)
    team.poll()
    assert team.entries() == before
    assert nothing_is_stored(team)


def test_a_page_whose_credential_changes_stays_one(blog, team):
    turn = count()
    blog.pages = {
        "/a": article("A"),
        "/file": article("B"),
        "/b": lambda handler: answer(302, Location=f"/file?sig=hush{next(turn)}")(handler),
    }
    team.follow(f"{blog.url}/feed")
    for n in range(3):
        blog.pages["/feed"] = rss(item(f"/a?token=hush{n}", f"{n}"), item("/b", f"{n}"))
        blog.pages["/a"], blog.pages["/file"] = article(f"A {n}"), article(f"B {n}")
        team.poll()
    assert list(team.entries()) == [f"{blog.url}/a", f"{blog.url}/file"]
    assert b"A 2" in team.content(f"{blog.url}/a")
    assert nothing_is_stored(team)


def test_a_sources_own_parameter_is_never_stored(blog, team):
    blog.pages = {"/p": article()}
    team.follow(f"{blog.url}/p?sig=hush").poll()
    assert list(team.entries()) == [f"{blog.url}/p"]
    assert nothing_is_stored(team)


@pytest.mark.parametrize("edited", [False, True])
def test_stored_identities_do_not_move(blog, team, tmp_path, monkeypatch, edited):
    rows = [{"id": n, "text": f"Row {n}", "url": f"https://a.test/r?sig={n}"} for n in (1, 2)]
    (dump := tmp_path / "rows.json").write_text(json.dumps(rows))
    serve(blog, "/p?sig=1001", "/p?sig=1002")
    with monkeypatch.context() as earlier:
        earlier.setattr(addresses, "_NAMING", re.compile("$^"))
        for module in (links, posts):
            earlier.setattr(module, "distinct", addresses.bare)
        team.follow(f"{blog.url}/feed", dump).poll()
    before = set(team.entries())
    assert before == {f"{blog.url}/p", "https://a.test/r", "s1/rows.json/2"}

    dump.write_text(json.dumps(rows, indent=1))
    serve(blog, "/p?sig=1003", "/p?sig=1001", "/p?sig=1002")
    if edited:
        blog.pages["/p?sig=1001"] = article("Rule 1, edited")
    for _ in range(2):
        team.poll()
        assert set(team.entries()) == before | {f"{blog.url}/p?sig={n}" for n in (1002, 1003)}
    assert b"Rule 1" in team.content(f"{blog.url}/p")
