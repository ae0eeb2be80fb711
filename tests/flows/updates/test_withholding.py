import gzip
import json
import logging
import re

import pytest
from dvc.repo import Repo
from sqlalchemy import text
from tests.sources.blog import article, rss

from outlinevec import tlp
from outlinevec.corpus import build
from outlinevec.corpus.shards import read_corpus
from outlinevec.errors import OutlinevecError, UnreadableDocument
from outlinevec.index.withdrawals import read_withdrawn
from outlinevec.reading import records
from outlinevec.sources import files
from outlinevec.sources.catalog import open_catalog
from outlinevec_flows.updates import intake
from outlinevec_flows.updates.annotation import annotate_corpus
from outlinevec_flows.workspace.stored_markings import withhold_stored

OPEN = "The crew copied the pilots' rota from the harbour office."
SECRET = "The informer is the harbour master's nephew."
RED = f"TLP:RED\n\n{SECRET}"


@pytest.fixture
def folder(tmp_path, team):
    (folder := tmp_path / "in").mkdir()
    (folder / "open.md").write_text(f"TLP:AMBER\n\n{OPEN}")
    team.follow(folder)
    return folder


def allow(team, allowed):
    team.params = team.params.model_copy(update={"allow_tlp_red": allowed})
    return team


def holders(team):
    stored = (file for file in team.workspace.root.rglob("*") if file.is_file())
    return [file for file in stored if b"nephew" in file.read_bytes()]


def parsed(team):
    return len(list(team.workspace.state.glob("parsed/*/*/*")))


def test_red_is_withheld_with_its_reason_and_leaves_no_bytes(folder, team, caplog, monkeypatch):
    monkeypatch.setattr(files, "_SETTLED_SECONDS", -1)
    (folder / "red.md").write_text(RED)
    (folder / "packed.md.gz").write_bytes(gzip.compress(RED.encode()))
    (folder / "cut.html").write_text(f"<html><body><div>TLP:RED</div><div>{SECRET}<b")
    (folder / "rows.csv").write_text(f"id,text,tlp\n1,{SECRET},red\n2,{OPEN},green\n")
    with caplog.at_level(logging.WARNING):
        team.poll()
    assert re.search("s0/red.md: TLP:RED: .*allow_tlp_red", caplog.text)
    assert team.reasons() == dict.fromkeys(("red.md", "packed.md.gz", "cut.html", "1"), tlp.RED)
    assert (holders(team), parsed(team)) == ([], 2)
    assert len(list(team.workspace.raw.glob("*/*"))) == 2

    monkeypatch.setattr(build, "annotate_files", None)  # nothing is read twice
    (folder / "copy.md").write_text(RED)
    team.poll()
    assert intake.release(team.workspace, team.params, ["all"]) == 0
    with pytest.raises(OutlinevecError, match="cannot be released: TLP:RED"):
        intake.release(team.workspace, team.params, ["s0/red.md"])
    annotate_corpus(team.workspace, team.params)
    corpus = {d.entry.path: d.annotation.marking for d in read_corpus(team.workspace.corpus)}
    assert corpus == {"open.md": "TLP:AMBER", "rows.csv/2": "TLP:GREEN"}
    assert holders(team) == []


def test_the_setting_takes_effect_in_both_directions(folder, team, monkeypatch):
    monkeypatch.setattr(files, "_SETTLED_SECONDS", -1)
    (folder / "red.md").write_text(RED)
    assert team.poll().documents == 1
    assert allow(team, True).poll().documents == 2
    assert (team.content("s0/red.md"), team.reasons()) == (RED.encode(), {})
    annotate_corpus(team.workspace, team.params)
    assert allow(team, False).poll().documents == 1
    assert (read_withdrawn(team.workspace).documents, parsed(team)) == ({"s0/red.md"}, 1)
    assert allow(team, True).poll().documents == 2
    assert not read_withdrawn(team.workspace).documents
    assert not (team.workspace.data / ".dvcignore").read_text()


def test_no_earlier_version_stands_for_one_that_was_edited_to_red(folder, team):
    (folder / "note.md").write_text(SECRET)
    team.poll()
    (folder / "note.md").write_text(RED)
    team.poll()
    assert list(team.entries()) == ["s0/open.md"]
    assert read_withdrawn(team.workspace).documents == {"s0/note.md"}
    (folder / "note.md").write_text("junk")
    team.poll()
    intake.quarantine(team.workspace, team.params, {"s0/note.md": ("junk", "no prose")})
    assert list(team.entries()) == ["s0/open.md"]


def test_a_red_page_is_fetched_once_and_a_new_footer_is_noticed(blog, team):
    page = article(SECRET)
    marked = page.replace("</body>", "<footer>TLP:RED</footer></body>")
    blog.pages = {"/feed": rss("/a", "/b"), "/a": marked, "/b": article(OPEN)}
    assert team.follow(f"{blog.url}/feed").poll().documents == 1
    blog.asked()
    team.poll()
    assert (blog.asked(), holders(team)) == (["/feed"], [])
    assert allow(team, True).poll().documents == 2

    blog.pages["/c"] = page
    assert team.follow(f"{blog.url}/c", prefix="t").poll().documents == 1
    blog.pages["/c"] = marked
    assert team.poll().documents == 0


def test_bytes_wait_while_their_marking_cannot_be_read(folder, team, monkeypatch):
    (folder / "open.md").unlink()
    (folder / "red.md.gz").write_bytes(gzip.compress(RED.encode()))
    with monkeypatch.context() as busy:
        busy.setattr(build, "annotate_files", lambda *_: iter([UnreadableDocument("timeout", "")]))
        team.poll()
        assert intake.release(team.workspace, team.params, ["all"]) == 0
    assert (team.reasons(), team.workspace.raw.exists()) == ({"red.md.gz": "timeout"}, False)
    team.poll()
    assert team.reasons() == {"red.md.gz": tlp.RED}
    assert not any((team.workspace.state / "incoming").iterdir())


def test_an_upgrade_names_what_is_stored_and_dvc_copies_none_of_it(folder, team, monkeypatch):
    (folder / "red.md").write_text(RED)
    (folder / "rows.jsonl").write_text(
        "\n".join(
            json.dumps({"id": c, "text": t, "tlp": c})
            for c, t in (("red", SECRET), ("green", OPEN))
        )
    )
    with monkeypatch.context() as earlier:  # a release that read no markings
        earlier.setattr(records.tlp, "of_fields", lambda _: None)
        allow(team, True).poll()
    with open_catalog(team.workspace.catalog) as session:
        assert not session.exec(text("SELECT * FROM version WHERE cleared")).all()
    stored = holders(team)

    lines = withhold_stored(team.workspace)
    red = {"s0/red.md", "s0/rows.jsonl/red"}
    assert (
        {line.split()[0] for line in lines[:-1]} == read_withdrawn(team.workspace).documents == red
    )
    assert "outlinevec forget" in lines[-1]
    assert (len(team.entries()), holders(team), len(stored)) == (2, stored, 2)
    assert withhold_stored(team.workspace) == []

    allow(team, False).poll()
    (team.workspace.root / "dvc.yaml").unlink()
    with Repo(str(team.workspace.root), config={"core": {"no_scm": True}}) as repo:
        repo.add(str(team.workspace.raw))
        assert repo.push() == 4  # its listing, and the versions that are not red
    assert holders(team) == stored
