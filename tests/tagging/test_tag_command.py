import hashlib
import json
import os
from dataclasses import asdict

import pytest
from typer.testing import CliRunner

import outlinevec
from outlinevec.evaluation.judgments import store
from outlinevec.evaluation.judgments.records import Correction
from outlinevec.sources.manifest import Entry, write_manifest
from outlinevec.workspace import Workspace
from outlinevec_flows.cli import app

REPORT = """# Notes

The crew was quiet for a year. Then its <b>tool</b> took and `<script>` steals all cookies.
Later it encrypts the whole disk.

```
steals cookies from the disk, in code
```
"""
CATALOG = "id,name,description\nT1539,<i>Theft</i>,takes sessions\nT1486.001,Locking,locks drive\n"


@pytest.fixture
def run(small_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small_model().save(tmp_path / "m")
    (tmp_path / "report.md").write_text(REPORT)
    (tmp_path / "c.csv").write_text(CATALOG)
    command = ["tag", "report.md", "--catalog", "c.csv", "--model", "m"]
    return lambda *words: CliRunner().invoke(app, [*command, *words], catch_exceptions=False)


def test_every_sentence_has_a_line_and_only_those_that_fit_have_tags(run, tmp_path):
    lines = list(map(json.loads, run("--json", "--navigator", "layer.json").stdout.splitlines()))
    assert [[tag["id"] for tag in line["tags"]] for line in lines] == [
        *([], [], ["T1539"], ["T1486.001"], [])
    ]
    assert lines == list(map(asdict, outlinevec.tag("report.md", "c.csv", model="m")))
    layer = json.loads((tmp_path / "layer.json").read_text())
    assert layer["versions"] == {"navigator": "4.9.0", "layer": "4.5"}
    assert (layer["name"], layer["domain"]) == ("report.md", "enterprise-attack")
    assert {(t["techniqueID"], t["score"], t["comment"]) for t in layer["techniques"]} == {
        (tag["id"], tag["score"], line["text"]) for line in lines for tag in line["tags"]
    }
    assert {line.split()[0] for line in run().stdout.splitlines()} == {
        *("report.md", "id", "T1539", "T1486.001")
    }
    assert run("--threshold", "1").stdout == "report.md\n"


def test_many_files_of_which_one_cannot_be_read(run, tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more/a.md").write_text("TLP:GREEN\n\n| id | use |\n| - | - |\n| T1539 | Daily |")
    (tmp_path / "more/b.pdf").write_bytes(b"")
    said = run("more", "--json", "--navigator", "layer.json")
    lines = map(json.loads, said.stdout.splitlines())
    found = {(s["document"], s["marking"], t["id"], t["stated"]) for s in lines for t in s["tags"]}
    assert found == {
        ("report.md", None, "T1539", False),
        ("report.md", None, "T1486.001", False),
        ("more/a.md", "TLP:GREEN", "T1539", True),
    }
    assert "b.pdf" in said.stderr
    assert json.loads((tmp_path / "layer.json").read_text())["name"] == "[TLP:GREEN] 2 reports"
    with pytest.raises(outlinevec.OutlinevecError, match="one report"):
        run("more", "--html", "tags.html")


def test_a_correction_holds_at_once_for_any_copy_of_its_report(run, tmp_path):
    workspace, digest = Workspace(tmp_path), hashlib.sha256(REPORT.encode()).hexdigest()
    write_manifest(workspace.manifest, [Entry("blog/a", digest, "blog", "a")])
    said = [("T1539", "", "reject"), ("T1486.001", "", "accept")]
    store.add(workspace, corrections=[Correction("blog/a", *one) for one in said])
    tags = [tag for line in outlinevec.tag("report.md", "c.csv", model="m") for tag in line.tags]
    assert [(tag.id, tag.confirmed) for tag in tags] == [("T1486.001", True)]


def test_a_read_only_workspace_gives_the_same_tags_and_is_not_written(run, tmp_path, monkeypatch):
    def in_read_only():
        before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
        with monkeypatch.context() as patch:
            patch.setattr(os, "access", lambda path, mode, **_: mode != os.W_OK)
            printed = run("--json").stdout
        assert before == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
        return printed

    (tmp_path / "params.yaml").touch()
    assert in_read_only() == run("--json").stdout  # which fills the cache
    (tmp_path / "c.csv").write_text(f"{CATALOG}T1,Petya,petya\n")
    assert in_read_only() == run("--json").stdout


def test_a_reports_marking_heads_the_files_that_quote_it(run, tmp_path):
    (tmp_path / "report.md").write_text(f"TLP:AMBER\n\n{REPORT}")
    run("--navigator", "layer.json", "--html", "tags.html")
    assert json.loads((tmp_path / "layer.json").read_text())["name"] == "[TLP:AMBER] report.md"
    assert "<h1>[TLP:AMBER] report.md" in (tmp_path / "tags.html").read_text()


def test_refusals(run, tmp_path):
    with pytest.raises(outlinevec.OutlinevecError, match=r"will not overwrite report\.md"):
        run("--html", "report.md")
    (tmp_path / "c.csv").write_text("id,name\nCWE-7,Overflow")
    with pytest.raises(outlinevec.OutlinevecError, match="only ATT&CK's techniques"):
        run("--navigator", "layer.json")


@pytest.mark.slow
def test_the_page_shows_a_tags_evidence_and_keeps_text_as_text(run, tmp_path, page):
    run("--html", "tags.html")
    page.goto((tmp_path / "tags.html").as_uri())
    page.get_by_role("button", name="T1539 <i>Theft</i>").click()
    assert page.locator("p.chosen mark").all_inner_texts() == [
        "Then its tool took and <script> steals all cookies."
    ]
    page.keyboard.press("Escape")
    assert page.locator("p.chosen").count() == 0
