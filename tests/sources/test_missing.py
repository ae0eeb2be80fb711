"""What cannot be read keeps its documents, and a large disappearance waits."""

import gzip
import io
import json
import os
import shutil
import tarfile
import zipfile

import pytest
from tests.sources.blog import article, rss
from tests.sources.test_collections import article as wiki_line
from typer.testing import CliRunner

from outlinevec.reading.ingestion import FORMATS
from outlinevec.sources import files
from outlinevec.sources.store import RawStore
from outlinevec_flows import cli
from outlinevec_flows.services import alarms
from outlinevec_flows.services.outcomes import HEARTBEAT
from outlinevec_flows.updates import intake

TEXTS = [f"The loader number {n} writes a library to disk and starts it." for n in range(4)]
ROWS = [{"id": f"r{n}", "text": text} for n, text in enumerate(TEXTS)]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS).encode()
TABLE = ("id,text\n" + "".join(f"r{n},{text}\n" for n, text in enumerate(TEXTS))).encode()
MAIL = "".join(
    f"From a@b.example Mon Mar  8 09:00:00 2021\nMessage-ID: <{n}@b>\n\n{text}\n\n"
    for n, text in enumerate(TEXTS)
).encode()


def tar(**members):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for name, content in members.items():
            (info := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return packed.getvalue()


def zipped(**members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


MEMBERS = {f"{n}.md": text.encode() for n, text in enumerate(TEXTS)}
WIKI = "".join(wiki_line(f"Page {n}", str(7 ** (900 + n))) for n in range(30)).encode()
FILES = {
    "a.json": json.dumps(ROWS, indent=1).encode(),
    "a.jsonl": LINES,
    "a.ndjson.gz": gzip.compress(LINES),
    "wiki.ndjson.gz": gzip.compress(WIKI),
    "a.csv": TABLE,
    "quoted.csv": TABLE.replace(b",The", b',"The').replace(b"it.\n", b'it."\n'),
    "a.mbox": MAIL,
    "a.zip": zipped(**MEMBERS),
    "a.tar": tar(**MEMBERS)[: 9 * 512],
    "a.html": article().encode(),
    "a.pdf": b"%PDF-1.4\n" + b"1 0 obj null endobj\n" * 9 + b"%%EOF",
    "a.docx": zipped(**{"word/document.xml": TEXTS[0]}),
}


@pytest.fixture
def folder(tmp_path, team):
    (tmp_path / "in").mkdir()
    team.follow(tmp_path / "in")
    return fill(tmp_path / "in", 6)


def fill(folder, count):
    folder.mkdir(exist_ok=True)
    for n in range(count):
        (folder / f"post-{n}.md").write_text(f"Post {n} of {folder.name}.")
    return folder


@pytest.fixture
def run(team, monkeypatch):
    monkeypatch.setattr(cli, "show_progress", lambda: None)  # it would outlive the runner's stderr
    return lambda *words: CliRunner().invoke(cli.app, ["-C", str(team.workspace.root), *words])


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_is_cut_or_emptied_keeps_its_documents(team, folder, name):
    whole = FILES[name]
    (folder / name).write_bytes(whole)
    team.poll()
    before = team.entries()
    cuts = [whole[: int(len(whole) * share)] for share in (0, 0.1, 0.42, 0.65)]
    for damaged in (*cuts, b"\r\n", bytes(len(whole))):
        (folder / name).write_bytes(damaged)
        assert "--confirm-removal s0" in team.poll().faults[0]
        assert team.entries() == before
        (folder / name).write_bytes(whole)
        assert (team.poll().faults, team.entries()) == ([], before)


@pytest.mark.parametrize(
    ("name", "whole", "damaged"),
    [
        ("a.md", b"Text.", b""),
        ("a.tar", tar(**MEMBERS), tar(**MEMBERS)[: 6 * 512]),
        ("a.zip", zipped(**{"a.jsonl": LINES}), zipped(**{"a.jsonl": b""})),
        ("a.csv", TABLE, b"id,text\n"),
        ("a.csv", TABLE, TABLE[: TABLE.index(b"r3") + 3]),
        ("a.jsonl", LINES, LINES.splitlines(keepends=True)[0]),
    ],
    ids=range(6),
)
def test_a_cut_at_a_boundary_keeps_the_documents(team, folder, name, whole, damaged):
    (folder / name).write_bytes(whole)
    team.poll()
    before = team.entries()
    (folder / name).write_bytes(damaged)
    for _ in range(2):
        assert team.poll().faults
        assert team.entries() == before


def test_small_deletions_moves_and_new_settings_need_no_confirmation(team, folder):
    fill(folder / "old", 30)
    (folder / "a.csv").write_bytes(TABLE)
    assert team.poll().documents == 40
    for n in range(4):
        (folder / f"post-{n}.md").unlink()
    (folder / "a.csv").write_bytes(TABLE[: TABLE.index(b"r3")])
    (folder / "post-5.md").write_text("Post 5")
    (folder / "old").rename(folder / "new")
    assert team.poll() == intake.Polled(35, [], 1)
    assert team.content("s0/post-5.md") == b"Post 5"
    assert team.follow(folder, exclude=["new/*"]).poll() == intake.Polled(5, [], 1)


def test_a_large_disappearance_waits_and_raises_an_alarm(team, folder, run, blog, monkeypatch):
    monkeypatch.setenv(HEARTBEAT, f"{blog.url}/beat")
    fill(folder / "merger", 30)
    team.poll()
    shutil.rmtree(folder / "merger")
    assert team.poll().documents == 36
    fill(folder / "later", 200)
    assert team.poll().documents == 236
    status = run("status", "--json")
    [alarm] = json.loads(status.stdout)["alarms"]
    assert status.exit_code == 1
    assert "30 documents" in alarm and "merger" not in alarm
    assert "s0/merger/post-0.md" in run("status").stdout
    with alarms.watched_retraining(team.workspace):
        pass
    assert blog.requests == []

    assert "no source 'other'" in str(run("ingest", "--confirm-removal", "other").exception)
    words = alarm.split("`")[1].split()[1:]
    assert run(*words).stdout == "206 documents in the catalog\n"
    assert run("status").exit_code == 0


def test_an_unmounted_folder_keeps_its_documents_until_it_is_back(team, folder):
    fill(folder / "many", 40)
    fill(folder / "share", 3)
    team.poll()
    shutil.rmtree(folder / "share")
    (folder / "share").mkdir()
    (folder / "post-0.md").unlink()
    assert team.poll().documents == 48
    assert team.status().alarms
    fill(folder / "share", 2)
    assert team.poll() == intake.Polled(47, [], 1)
    assert team.status().alarms == []


def test_an_emptied_source_raises_an_alarm_and_can_be_confirmed(team, folder):
    team.poll()
    shutil.rmtree(folder)
    folder.mkdir()
    assert (team.poll().read, len(team.entries())) == (0, 6)
    assert "6 documents are missing" in team.status().alarms[0]
    assert intake.poll(team.workspace, team.params, ["s0"]) == intake.Polled(0, [], 1)


def test_no_one_file_stops_a_poll(team, folder, monkeypatch):
    team.poll()
    (folder / "wiki.ndjson").write_text(wiki_line("Cut \ud83d\0", "Text.") * 2)
    (folder / "post-0.md").write_text("fatal")
    monkeypatch.setitem(vars(FORMATS), "lacks_its_end", lambda text: 1 / (text != b"fatal") < 0)
    assert team.poll().documents == 7
    assert team.reasons()["post-0.md"] == "crashed"
    assert team.content("s0/post-0.md") == b"Post 0 of in."


def test_raw_bytes_and_their_names_are_synced(tmp_path, monkeypatch):
    synced, sync = [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda one: synced.append(os.fstat(one).st_ino) or sync(one))
    store = RawStore(tmp_path / "raw")
    file = store.path(store.put(b"Text."))
    assert synced == [path.stat().st_ino for path in (file, *file.parents[:3])]


@pytest.mark.parametrize("tear", [lambda whole: whole[:3], lambda whole: bytes(len(whole))])
def test_a_torn_raw_file_is_repaired_from_its_source(team, folder, blog, monkeypatch, tear):
    monkeypatch.setattr(files, "_SETTLED_SECONDS", -1)
    blog.pages = {"/feed": rss("/a", "/b"), "/a": article("A"), "/b": article("B")}
    team.follow(folder, f"{blog.url}/feed").poll()
    blog.pages["/feed"] = rss("/a")
    team.poll()
    before = {file: file.read_bytes() for file in team.workspace.raw.glob("*/*")}
    for file, whole in before.items():
        file.write_bytes(tear(whole))
    team.poll()
    assert len(before) == 8
    assert {file: file.read_bytes() for file in team.workspace.raw.glob("*/*")} == before
