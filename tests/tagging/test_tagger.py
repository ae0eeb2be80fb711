import json
import os
from dataclasses import asdict

import numpy as np
import pytest
from typer.testing import CliRunner

import outlinevec
from outlinevec.tagging.background import background_of
from outlinevec.tagging.entries import Catalog, Entry
from outlinevec.tagging.tagger import Tagger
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


def tagged(rows, usual=(0, 0, 0), scale=1):
    """Each row is a sentence's similarity with the entries a, b and c."""
    catalog = Catalog(tuple(Entry(name, name, "") for name in "abc"))
    background = scale * (np.random.default_rng(0).normal(size=(2000, 3)) + usual)
    tagger = Tagger(catalog, lambda texts: scale * np.array(rows, float), background, "m")
    found = tagger.tag(["a sentence of five words"] * len(rows))
    return ["".join(tag.id for tag in sentence.tags) for sentence in found]


@pytest.mark.parametrize("scale", [0.01, 1])
def test_an_entry_that_is_near_to_all_text_must_be_nearer_still(scale):
    assert tagged([[7, 0, 0], [7, 4, 0], [10, 0, 0]], (6, 0, 0), scale) == ["", "b", "a"]


def test_the_rest_of_the_report_settles_a_close_call_and_breaks_no_silence():
    assert tagged([[4, 4.1, 0]]) == ["ba"]
    assert tagged([[4, 4.1, 0], [7, 0, 0], [2.2, 0, 0]]) == ["a", "a", ""]


def test_the_background_is_the_corpuss_own_and_changes_little(put_corpus, tmp_path):
    texts = [f"This is sentence number {n} of many." for n in range(3000)]
    put_corpus(tmp_path / "data/corpus", {"blog/a": ["Heading", "Too short.", *texts[:2900]]})
    before = background_of(Workspace(tmp_path))
    put_corpus(tmp_path / "data/corpus", {"blog/a": ["Heading", *texts]})
    assert len(before) == 1000 and set(before) < set(texts)
    assert len(set(background_of(Workspace(tmp_path))) - set(before)) < 60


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
    assert [line.split()[1] for line in run().stdout.splitlines()] == ["id", "T1539", "T1486.001"]
    assert run("--threshold", "1000").stdout == ""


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
