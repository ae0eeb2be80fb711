import hashlib
import shutil
import zipfile

import pytest
from sqlmodel import delete
from tests.sources.blog import PROSE, answer, article, item, rss

from outlinevec.errors import OutlinevecError
from outlinevec.sources import forgetting, forgotten
from outlinevec.sources.catalog import CatalogForgotten, open_catalog
from outlinevec_flows.updates import intake
from outlinevec_flows.workspace.retirement import copy_forgotten_list

SECRET = "Zq7xv-hunter"


def forget(team, *names):
    with intake.changing_catalog(team.workspace, team.params) as session:
        chosen = forgetting.choose(session, team.workspace, names)
        forgetting.keep_out(session, team.workspace, chosen.marks)
    return chosen


def undo(team, *names):
    with intake.changing_catalog(team.workspace, team.params) as session:
        chosen = forgetting.choose(session, team.workspace, names)
        forgetting.allow(session, team.workspace, chosen.marks)


@pytest.fixture
def folder(team, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for name, text in {"a.md": "first", "b.md": "second", "copy.md": "first"}.items():
        (folder / name).write_text(text)
    team.follow(folder).poll()
    return folder


def test_it_stays_out_when_it_is_edited_or_moved_until_that_is_undone(team, folder):
    (folder / "a.md").write_text("edited")
    team.poll()
    chosen = forget(team, "a.md")
    assert ([copy.path for copy in chosen.copies], len(chosen.hashes)) == (["copy.md"], 2)
    (folder / "a.md").rename(folder / "moved.md")
    (folder / "a.md").write_text("edited again")
    team.poll()
    assert list(team.entries()) == [version.identity for version in team.versions()] == ["s0/b.md"]
    undo(team, "a.md")
    team.poll()
    assert list(team.entries()) == ["s0/a.md", "s0/b.md", "s0/moved.md"]


@pytest.mark.parametrize("loss", ["emptied", "deleted", "put back", "the file is deleted"])
def test_it_stays_out_when_either_copy_of_the_list_is_lost(team, folder, tmp_path, loss):
    catalog, file = team.workspace.catalog, forgotten.list_file(team.workspace)
    shutil.copy(catalog, backup := tmp_path / "backup.db")
    forget(team, "a.md")
    assert b"a.md" not in file.read_bytes()
    if loss == "the file is deleted":
        file.unlink()
        team.poll()
    catalog.unlink()
    if loss != "deleted":
        catalog.write_bytes(backup.read_bytes() if loss == "put back" else b"")
    (folder / "a.md").write_text("edited")
    team.poll()
    assert list(team.entries()) == [version.identity for version in team.versions()] == ["s0/b.md"]
    undo(team, "s0/a.md")
    team.poll()
    assert list(team.entries()) == ["s0/a.md", "s0/b.md"]


def test_an_earlier_releases_list_is_hashed_and_copied(team, folder):
    (folder / "c.md").write_text("edited")
    (folder / "moved.md").write_text("third")
    with open_catalog(team.workspace.catalog) as session:
        for mark in ("s0/c.md", hashlib.sha256(b"third").hexdigest()):
            session.add(CatalogForgotten(identity="s0/c.md", mark=mark, source="s0", path="c.md"))
    assert copy_forgotten_list(team.workspace)
    assert b"c.md" not in team.workspace.catalog.read_bytes()
    team.workspace.catalog.write_bytes(b"")
    team.poll()
    assert list(team.entries()) == ["s0/a.md", "s0/b.md", "s0/copy.md"]
    undo(team, "c.md")
    team.poll()
    assert {"s0/c.md", "s0/moved.md"} < set(team.entries())


def test_a_path_must_mean_one_file_and_an_archive_means_all_that_it_holds(team, folder, tmp_path):
    (other := tmp_path / "other").mkdir()
    (other / "b.md").write_text("another")
    with zipfile.ZipFile(other / "all.zip", "w") as archive:
        archive.writestr("c.md", "third")
        archive.writestr("d.md", "fourth")
    team.follow(folder, other).poll()
    with pytest.raises(OutlinevecError, match=r"several documents \(s0/b.md, s1/b.md\)"):
        forget(team, "b.md")
    forget(team, "s1/b.md", "all.zip")
    team.poll()
    assert list(team.entries()) == ["s0/a.md", "s0/b.md", "s0/copy.md"]


@pytest.mark.parametrize("database", ["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def test_a_feeds_post_is_neither_fetched_nor_stored_again(
    team, blog, database, request, monkeypatch
):
    def publish(edit):
        stamp = f"<pubDate>0{edit} Aug 2025 01:00 GMT</pubDate>"
        blog.pages["/feed"] = rss(
            item("/whole", content=f"{SECRET} {edit}. {PROSE}", more=stamp),
            *(item(path, more=stamp) for path in ("/short", "/other", *(["/new"] * (edit > 1)))),
        )
        blog.pages["/page"] = article(f"{SECRET} {edit}")

    if database == "postgres":
        monkeypatch.setenv("OUTLINEVEC_CATALOG_URL", request.getfixturevalue("postgres_url"))
    moved = answer(301, Location="/page")
    blog.pages = {"/short": moved, "/new": moved, "/other": article()}
    publish(1)
    team.follow(f"{blog.url}/feed").poll()
    everything = set(team.entries())
    if database == "sqlite":
        backup = team.workspace.catalog.read_bytes()
    forget(team, f"{blog.url}/whole/", f"{blog.url}/page?utm_source=mail")
    if database == "sqlite":
        team.workspace.catalog.write_bytes(backup)
    else:
        with open_catalog(team.workspace.catalog) as session:
            session.exec(delete(CatalogForgotten))
    publish(2)
    blog.asked()
    team.poll()
    assert list(team.entries()) == [f"{blog.url}/other"]
    assert set(blog.asked()) <= {"/feed", "/other", "/new", "/page"}
    if database == "sqlite":
        assert SECRET.encode() not in team.workspace.catalog.read_bytes()
    undo(team, *(everything - {f"{blog.url}/other"}))
    team.poll()
    assert set(team.entries()) == everything


def test_of_pages_that_differ_in_a_token_only_the_named_one_is_chosen(team, blog):
    blog.pages = {f"/p?token={token}": article(token) for token in "AB"}
    team.follow(f"{blog.url}/feed")
    for tokens in ("A", "AB"):
        blog.pages["/feed"] = rss(*(item(f"/p?token={token}") for token in tokens))
        team.poll()
    assert len(forget(team, f"{blog.url}/p?token=B").named) == 1
    assert forget(team, f"{blog.url}/p?token=B").named == []
    assert list(team.entries()) == [f"{blog.url}/p"]


@pytest.mark.parametrize("left", [None, ".keep"])
def test_a_folder_that_is_suddenly_empty_keeps_its_documents(team, folder, left):
    for file in folder.iterdir():
        file.unlink()
    if left:
        (folder / left).touch()
    [fault] = team.poll().faults
    assert "is empty, though it had 3 documents" in fault
    assert len(team.entries()) == 3


def test_so_does_a_dump_that_was_cut_to_nothing(team, tmp_path):
    (dump := tmp_path / "rows.csv").write_text(f"id,text\n1,{PROSE}\n2,Then. {PROSE}\n")
    team.follow(dump).poll()
    dump.write_text("")
    assert "is empty, though it had 2 documents" in team.poll().faults[0]
    assert len(team.entries()) == 2
