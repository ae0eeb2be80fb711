import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from tests.reading.sheets import Sheet, prose
from tests.sources.test_dates_and_identities import as_before_the_keys

from outlinevec.corpus import build
from outlinevec.sources.manifest import read_manifest, write_manifest
from outlinevec.sources.store import RawStore
from outlinevec_flows.updates import dating
from outlinevec_flows.workspace.migrations import migrate


def report():
    sheet = Sheet()
    sheet.heading("Reed returns", 24)
    for text in ("17 June 2022", prose(1), prose(2)):
        sheet.paragraph(text)
    return sheet.data()


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "a_2023-01-09.pdf").write_bytes(report())
    (folder / "b.txt").write_text("Reed\nJune 18, 2022\n\nIt is back.")
    (folder / "c_2022-06-19_reed.txt").write_text("It is back.")
    (folder / "d.txt").write_text("It has no date.")
    return folder


def dates(team):
    return [entry.date for entry in team.entries().values()]


def test_each_version_is_looked_at_once(team, folder, monkeypatch):
    team.follow(folder).poll()
    assert dates(team) == ["2022-06-17", "2022-06-18", "2022-06-19", None]
    (folder / "b.txt").write_text("Reed\nJune 20, 2022\n\nIt is back.")
    looked, look = [], dating.stated_day
    monkeypatch.setattr(dating, "stated_day", lambda *file: looked.append(file[1]) or look(*file))
    monkeypatch.setattr(build, "annotate_files", None)
    team.poll()
    assert (looked, dates(team)) == (["b.txt"], ["2022-06-17", "2022-06-20", "2022-06-19", None])


def test_a_date_that_comes_with_an_upgrade_does_not_reorder_copies(team, folder):
    team.follow(folder, url="https://b.example").poll()
    dated = dates(team)
    assert [entry.order_key for entry in team.entries().values()] == [*dated[:3], ""]
    as_before_the_keys(team)
    undated = [replace(entry, date=None) for entry in team.entries().values()]
    write_manifest(team.workspace.manifest, undated)
    assert dating.date_stored(team.workspace) == ["documents have the dates that they state (3)"]
    upgraded = team.entries()
    assert (dates(team), {entry.order_key for entry in upgraded.values()}) == (dated, {""})
    for _ in range(2):
        team.poll()
        assert team.entries() == upgraded
        team.workspace.catalog.unlink()


@pytest.mark.parametrize("release", ["used", "used_6cce996"])
def test_a_released_workspace_gets_its_dates_from_its_stored_bytes(release, request):
    workspace = request.getfixturevalue(release)
    header, *rows = map(json.loads, workspace.manifest.read_text().splitlines())
    row = next(row for row in rows if not row["date"])
    old, row["content_hash"] = row["content_hash"], RawStore(workspace.raw).put(report())
    workspace.manifest.write_text("".join(f"{json.dumps(one)}\n" for one in (header, *rows)))
    with closing(sqlite3.connect(workspace.catalog)) as catalog, catalog:
        for table in ("document", "version"):
            swap = f"UPDATE {table} SET content_hash = ? WHERE content_hash = ?"
            catalog.execute(swap, (row["content_hash"], old))
    before = {e.identity: (e.split_key, e.content_hash) for e in read_manifest(workspace.manifest)}
    migrate(workspace)
    after = {entry.identity: entry for entry in read_manifest(workspace.manifest)}
    assert after[row["identity"]].date == "2022-06-17"
    assert {name: (e.split_key, e.content_hash) for name, e in after.items()} == before
