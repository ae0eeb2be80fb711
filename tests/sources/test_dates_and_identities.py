import json
import sqlite3
import zlib
from contextlib import closing
from itertools import count

import pytest
from tests.sources.blog import article, rss

from outlinevec.sources.catalog import VERSION_TABLE
from outlinevec.sources.dates import published_day
from outlinevec_flows.workspace.stored_identities import complete_identities


@pytest.mark.parametrize(
    "text",
    [
        "Tue Jun 07 23:00:00 PDT 2022",
        "Tue Jun 07 2022 23:00:00 GMT-0700 (Pacific Daylight Time)",
        "Tuesday, 07-Jun-22 09:00:00 GMT",
        "Tue.,\xa07\xa0June 2022, 9:00 pm",
        "June 7th, 2022",
        "20220607T090000Z",
        *("2022/06/07 09:00", "2022.06.07", "2022-6-7", "2022-06-07 09:00:00 -0800"),
    ],
)
def test_spellings_of_a_day(text):
    assert published_day(text).date().isoformat() == "2022-06-07"


def test_files_are_dated_by_what_they_state_or_else_by_their_paths(team, tmp_path):
    files = {
        "2021-03-04-a.md": "Text.",
        "2021-03-04-b.md": "---\ndate:\n  created: 2021-03-05\n---\nText.",
        "2021/03/06/c/index.html": "<p>Text.",
        "d.eml": "From: a@b.example\nDate: Sun, 7 Mar 2021 09:00:00 +0000\nSubject: D\n\nText.",
        "e.jsonl": json.dumps(
            {"text": "Some text.", "date": 1615200000, "url": "https://b.example/e"}
        ),
        "release-2021-03.md": "Text.",
    }
    for name, text in files.items():
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    team.follow(tmp_path / "in").poll()
    assert [entry.date for entry in team.entries().values()] == [
        *(f"2021-03-0{day}" for day in (8, 4, 5, 6, 7)),
        None,
    ]
    assert "https://b.example/e" in team.entries()


def as_before_the_keys(team, *statements):
    """Put the catalog back to the schema that drew by the first release's identities."""
    with closing(sqlite3.connect(team.workspace.catalog)) as catalog, catalog:
        for key in ("split_key", "share_key", "order_key"):
            catalog.execute(f"ALTER TABLE document DROP COLUMN {key}")
        for key in ("dated", "stated"):
            catalog.execute(f"ALTER TABLE version DROP COLUMN {key}")
        for statement in (f"UPDATE {VERSION_TABLE} SET version_num = '0004'", *statements):
            catalog.execute(statement)


def share_between(taken, left):
    """One that takes the first name and not the second, or None."""
    low, high = (zlib.crc32(name.encode()) / 2**32 for name in (taken, left))
    return (low + high) / 2 if low < high else None


@pytest.mark.parametrize("was_cut", [True, False])
def test_a_name_that_was_cut_short_is_corrected_and_keeps_its_history_and_split(
    team, tmp_path, was_cut
):
    (tmp_path / "in").mkdir()
    for name in ("ioc-index.html", "index.html"):
        (tmp_path / "in" / name).write_text(f"<p>{name}")
    whole, cut = "https://b.example/ioc-index.html", "https://b.example/ioc-"
    team.follow(tmp_path / "in", url="https://b.example").poll()
    assert team.entries()[whole].split_key == whole
    seen = {version.identity: version.first_seen for version in team.versions()}
    stored = cut if was_cut else whole
    renaming = f"SET identity = '{stored}' WHERE identity = '{whole}'"
    as_before_the_keys(team, f"UPDATE document {renaming}", f"UPDATE version {renaming}")
    team.workspace.manifest.write_text(team.workspace.manifest.read_text().replace(whole, stored))

    def keys():
        return {name: entry.split_key for name, entry in team.entries().items()}

    assert bool(complete_identities(team.workspace)) == was_cut
    assert not complete_identities(team.workspace)
    expected, migrated = {"https://b.example/": "https://b.example/", whole: cut}, team.entries()
    assert keys() == expected
    team.poll()
    assert team.entries() == migrated
    assert {version.identity: version.first_seen for version in team.versions()} == seen
    team.workspace.catalog.unlink()
    team.poll()
    assert keys() == expected


@pytest.mark.parametrize("fetched", [True, False])
def test_a_stored_document_keeps_its_share(team, blog, tmp_path, fetched):
    site = blog.url if fetched else "https://b.example"
    cuts = (f"{site}/{number}-" for number in count())
    cut = next(name for name in cuts if share_between(name, f"{name}index.html"))
    whole = f"{cut}index.html"
    (file := tmp_path / whole.rpartition("/")[2]).write_text(article())
    blog.pages = {"/feed": rss(whole), f"/{file.name}": article()}
    place, settings = (f"{blog.url}/feed", {}) if fetched else (file, {"url": site})
    team.follow(place, **settings).poll()
    as_before_the_keys(team)
    team.follow(place, share=share_between(cut, whole), **settings).poll()
    assert [entry.split_key for entry in team.entries().values()] == [whole if fetched else cut]
