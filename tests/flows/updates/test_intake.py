import json
import re
import shutil

import pytest
from tests.sources.blog import article, rss
from typer.testing import CliRunner

from outlinevec.errors import OutlinevecError
from outlinevec.sources import files
from outlinevec_flows import cli
from outlinevec_flows.config.params import read_params
from outlinevec_flows.updates import intake
from outlinevec_flows.workspace.creation import create_workspace


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    for name in "ab":
        (tmp_path / "in" / name).write_text(f"first {name}")
    return tmp_path / "in"


@pytest.fixture
def run(team, monkeypatch):
    monkeypatch.setattr(cli, "show_progress", lambda: None)  # it would outlive the runner's stderr
    return lambda *words: CliRunner().invoke(cli.app, ["-C", str(team.workspace.root), *words])


def quarantine(team, *identities):
    intake.quarantine(team.workspace, team.params, dict.fromkeys(identities, ("junk", "no prose")))


def test_the_stage_polls_nothing_and_keeps_what_polls_brought(blog, team):
    blog.pages = {"/feed": rss("/a"), "/a": article()}
    team.follow(f"{blog.url}/feed")
    with pytest.raises(OutlinevecError, match="`outlinevec ingest` polls"):
        intake.take_in(team.workspace, team.params, remote=False)
    assert blog.requests == []
    team.poll()
    blog.asked()
    assert intake.take_in(team.workspace, team.params, remote=False) == 1
    assert blog.requests == []


def test_only_files_that_changed_or_lost_their_bytes_are_read(folder, team, monkeypatch):
    read, read_file = [], files.read_file
    monkeypatch.setattr(files, "_SETTLED_SECONDS", -1)
    monkeypatch.setattr(files, "read_file", lambda *a: read.append(a[1]) or read_file(*a))
    shutil.make_archive(folder / "c", "zip", team.workspace.configs / "search")
    documents = team.follow(folder).poll().documents
    (folder / "b").write_text("a longer text")
    assert team.poll().documents == documents
    assert read == ["a", "b", "c.zip", "b"]
    shutil.rmtree(team.workspace.raw)
    team.poll()
    assert team.content("s0/a") == b"first a"
    assert team.follow(folder, exclude=["*.yaml"]).poll().documents == 2


def test_a_quarantined_version_stays_out_and_an_edit_is_a_new_candidate(folder, team):
    team.follow(folder).poll()
    quarantine(team, "s0/a", "s0/b")
    assert team.entries() == {}
    assert team.poll().documents == 0
    assert team.reasons() == {"a": "junk", "b": "junk"}
    assert len(list(team.workspace.raw.glob("*/*"))) == 2
    (folder / "a").write_text("edited")
    team.poll()
    assert (list(team.entries()), team.reasons()) == (["s0/a"], {"b": "junk"})


def test_the_last_accepted_version_stands_for_a_quarantined_one(folder, team):
    team.follow(folder)
    for text in ("one", "two", "one", "junk"):
        (folder / "a").write_text(text)
        team.poll()
    quarantine(team, "s0/a")
    team.poll()
    assert team.content("s0/a") == b"one"


def test_a_quarantined_page_is_not_brought_back_by_a_poll(blog, team):
    blog.pages = {"/a": [article(head=f"<script>{n}</script>") for n in range(2)]}
    team.follow(f"{blog.url}/a").poll()
    quarantine(team, f"{blog.url}/a")
    assert team.poll().documents == 0


def test_the_user_releases_what_is_quarantined(folder, team, run):
    assert intake.released(team.workspace) == set()
    team.follow(folder).poll()
    before = team.entries()
    quarantine(team, "s0/a", "s0/b")
    assert "s0/a: junk: no prose" in run("status").stdout
    assert "s0/c is not in quarantine" in str(run("ingest", "--release", "s0/c").exception)
    run("ingest", "--release", "s0/a")
    assert intake.released(team.workspace) == {before["s0/a"].content_hash}
    assert json.loads(run("ingest", "--release", "all", "--json").stdout) == {"released": 1}
    assert team.entries() == before


def test_ingest_fails_only_if_no_source_can_be_read(blog, folder, team, run):
    team.follow(f"{blog.url}/feed", folder)
    result = run("ingest", "--json")
    polled = json.loads(result.stdout)
    assert (result.exit_code, polled["documents"], len(polled["faults"])) == (0, 2, 1)
    assert "failing      s0 (last read: never)" in run("status").stdout
    shutil.rmtree(folder)
    result = run("ingest")
    assert result.exit_code == 1 and re.search("404.*does not exist", str(result.exception))
    assert len(team.entries()) == 2


def test_init_takes_urls_and_keeps_credentials_out_of_params(tmp_path):
    urls = ["https://a.test/feed", "https://a.test/map", "s3://b/c", "https://me:hush@d.test/"]
    workspace = create_workspace(tmp_path, "own", urls)
    sources = read_params(workspace).sources
    assert [source.path for source in sources] == urls
    assert [source.name for source in sources] == ["a.test", "a.test-2", "b", "d.test"]
    assert "hush" not in workspace.params.read_text()


@pytest.mark.parametrize(
    ("listed", "message"),
    [
        ("- https://me:hush@a.test/", "write a source as"),
        ("- {name: a, path: 'ftp://me:hush@a.test/'}", "write a URL as"),
        ("- {name: a, path: 's3://me:hush@a/b'}", "write a URL as"),
        ("- {name: a, path: 'https://a.test/$KEY/feed'}", "only for a login"),
        ("- {name: a, path: a, delay_second: 1}", "did you mean"),
        ("- {name: a, path: a}\n- {name: a, path: b}", "names two sources"),
    ],
)
def test_a_mistake_in_the_list_of_sources_is_named(team, listed, message):
    (team.workspace.configs / "sources.yaml").write_text(listed)
    with pytest.raises(OutlinevecError, match=rf"sources\.yaml: .*{message}") as caught:
        read_params(team.workspace)
    assert "hush" not in str(caught.value)


def test_the_listed_blogs_are_off_until_uncommented(team):
    assert read_params(team.workspace).sources == []
    listed = team.workspace.configs / "sources.yaml"
    text, lines = re.subn(r"(?m)^# (?=- )", "", listed.read_text())
    listed.write_text(text)
    assert len(read_params(team.workspace).sources) == lines > 10
