import json
import os

import pyarrow.parquet as pq
import pytest
import yaml
from typer.testing import CliRunner

from outlinevec import OutlinevecError
from outlinevec.workspace import Workspace
from outlinevec_flows.cli import app

DOCUMENTS = {
    "blog/loader": ["Loader \x1b[2J", "The loader takes sessions."],
    "feed/listing": ["Listing", "filler " * 200 + "10[.]0[.]0[.]1 " + "filler " * 200],
}


def run(workspace, *words):
    return CliRunner().invoke(app, ["-C", str(workspace.root), *words], catch_exceptions=False)


@pytest.fixture
def workspace(put_corpus, small_model, tmp_path):
    made = Workspace(tmp_path / "a workspace")
    assert CliRunner().invoke(app, ["init", str(made.root)]).exit_code == 0
    params = {**yaml.safe_load(made.params.read_text()), "search": {"model": "models/mine"}}
    made.params.write_text(yaml.safe_dump(params))
    small_model().save(made.models / "mine")
    put_corpus(made.corpus, DOCUMENTS, {"blog/loader": "2024-02-03"}, {"feed/listing": "TLP:AMBER"})
    return made


def test_the_first_search_builds_the_index_and_prints_where_a_hit_is(workspace):
    result = run(workspace, "search", "steals cookies", "--limit", "1")
    assert result.stdout.splitlines() == [
        "  1. The loader takes sessions.",
        r"     On loader > Loader \x1b[2J",
        "     blog/loader  2024-02-03  https://example.org/loader",
    ]
    assert "10[.]0[.]0[.]1" in run(workspace, "search", "10.0.0.1", "--limit", "1").stdout
    assert "no sentence has 10.0.0.2" in run(workspace, "search", "takes 10.0.0.2").stderr
    assert "nothing matches well" in run(workspace, "search", "filler of banana bread").stderr

    result = run(workspace, "search", "takes filler", "--json", "--since", "2024-02-03")
    assert {hit["document"] for hit in json.loads(result.stdout)} == {"blog/loader"}
    assert "1 of 2 documents have no date" in result.stderr
    result = run(
        workspace, "search", "takes", "--json", "--source", "feed", "--until", "2030-01-01"
    )
    assert (result.exit_code, result.stdout) == (0, "[]\n")


@pytest.mark.parametrize("unit", ["sentence", "passage"])
def test_a_marking_goes_with_every_hit_and_vector(workspace, unit, tmp_path):
    marked = {("blog/loader", None), ("feed/listing", "TLP:AMBER")}
    assert run(workspace, "search", "10.0.0.1").stdout.startswith("  1. [TLP:AMBER] ")
    hits = json.loads(run(workspace, "search", "takes filler", "--unit", unit, "--json").stdout)
    assert {(hit["document"], hit["marking"]) for hit in hits} == marked
    for asked, found in [("amber", {"TLP:AMBER"}), ("none", {None}), ("TLP:GREEN", set())]:
        words = "search", "takes filler", "--unit", unit, "--marking", asked, "--json"
        assert {hit["marking"] for hit in json.loads(run(workspace, *words).stdout)} == found
    out, model = tmp_path / "v.parquet", workspace.models / "mine"
    run(workspace, "vectors", str(out), "--unit", unit, "--model", str(model))
    assert {(row["document"], row["marking"]) for row in pq.read_table(out).to_pylist()} == marked


def test_an_index_that_is_behind_says_so_and_keeps_its_own_model(
    workspace, put_corpus, small_model
):
    before = run(workspace, "search", "steals", "--json")
    assert "behind" not in before.stderr
    small_model(1).save(workspace.models / "mine")
    put_corpus(workspace.corpus, {"blog/new": ["New", "It takes."]})
    behind = run(workspace, "search", "steals", "--json")
    assert "behind the corpus and the model `models/mine`" in behind.stderr
    assert behind.stdout == before.stdout

    after = run(workspace, "search", "steals", "--json", "--refresh")
    assert "behind" not in after.stderr
    assert json.loads(after.stdout)[0]["document"] == "blog/new"


def test_a_read_only_index_answers_with_what_it_has_and_names_what_it_lacks(workspace, monkeypatch):
    before = run(workspace, "search", "steals").stdout
    monkeypatch.setattr(os, "access", lambda path, mode, **_: mode != os.W_OK)
    assert run(workspace, "search", "steals").stdout == before
    (workspace.index / "index.json").unlink()
    with pytest.raises(OutlinevecError, match=r"not built yet, and .* is read-only"):
        run(workspace, "search", "steals")


def test_what_is_missing_is_named(workspace):
    workspace.corpus.rename(workspace.data / "away")
    with pytest.raises(OutlinevecError, match="`outlinevec run` builds it"):
        run(workspace, "search", "steals")
    workspace.models.rename(workspace.root / "away")
    with pytest.raises(OutlinevecError, match=r"no model 'models/mine'.*search\.model in"):
        run(workspace, "search", "steals")
