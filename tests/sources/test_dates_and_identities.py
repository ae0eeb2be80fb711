import json
import sqlite3
from contextlib import closing

import pytest

from outlinevec.sources.dates import published_day
from outlinevec.sources.manifest import Entry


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


def test_a_name_that_was_cut_short_is_corrected_and_keeps_its_history_and_split(team, tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("ioc-index.html", "index.html"):
        (tmp_path / "in" / name).write_text(f"<p>{name}")
    whole, cut = "https://b.example/ioc-index.html", "https://b.example/ioc-"
    team.follow(tmp_path / "in", url="https://b.example").poll()
    seen = {version.identity: version.first_seen for version in team.versions()}
    with closing(sqlite3.connect(team.workspace.catalog)) as catalog, catalog:
        for table in ("document", "version"):
            catalog.execute(f"UPDATE {table} SET identity = ? WHERE identity = ?", (cut, whole))
    team.poll()
    assert {version.identity: version.first_seen for version in team.versions()} == seen
    assert {name: entry.split_key for name, entry in team.entries().items()} == {
        "https://b.example/": "https://b.example/",
        whole: cut,
    }
    assert Entry(whole, "", "feed", "b.example/ioc-index.html").split_key == whole
