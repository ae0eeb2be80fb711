"""A vector store follows the corpus through files of changes."""

import numpy as np
import pyarrow.parquet as pq
import pytest
from qdrant_client import QdrantClient, models
from tests.examples import example
from typer.testing import CliRunner

from outlinevec import OutlinevecError
from outlinevec.corpus_vectors import export_vectors
from outlinevec.index import changes
from outlinevec.searching import refresh_index, withdraw
from outlinevec_flows.cli import app
from outlinevec_flows.workspace.creation import create_workspace

DOCUMENTS = {
    "blog/loader": ["Loader", "It takes sessions.", "It hides."],
    "blog/secret": ["Secret", "Quillfrost steals cookies."],
    "blog/wiper": ["Wiper", "It locks the drive."],
}


@pytest.fixture
def workspace(put_corpus, small_model, tmp_path):
    made = create_workspace(tmp_path / "w", "sample", [])
    with made.params.open("a") as params:
        params.write("search: {model: models/mine}\n")
    small_model().save(made.models / "mine")
    put_corpus(made.corpus, DOCUMENTS)
    return made


@pytest.mark.parametrize("unit", ["sentence", "passage"])
def test_qdrant_equals_a_whole_export_after_each_of_three_retrainings(
    workspace, put_corpus, small_model, tmp_path, monkeypatch, unit
):
    monkeypatch.setattr(changes, "_ROWS_IN_A_KEY", 2)
    exec(example("def load(store"), manual := {})
    store, files, mine = QdrantClient(":memory:"), [], str(workspace.models / "mine")
    store.create_collection("corpus", models.VectorParams(size=16, distance="Dot"))

    def follow():
        """The documents of the rows that were written, and how many ids were deleted."""
        refresh_index(workspace)
        files.append(out := tmp_path / f"{len(files)}.parquet")
        export_vectors(workspace, mine, None if files[1:] else unit, out, *files[-2:-1])
        manual["load"](store, out)
        export_vectors(workspace, mine, unit, whole := tmp_path / "whole.parquet")
        points = {one.id: one for one in store.scroll("corpus", limit=99, with_vectors=True)[0]}
        for row in pq.read_table(whole).to_pylist():
            np.testing.assert_allclose(points[row["id"]].vector, row.pop("vector"), atol=1e-6)
            assert points.pop(row["id"]).payload == row
        assert not points
        rows = pq.read_table(out).to_pylist()
        return {r["document"] for r in rows if not r["deleted"]}, sum(r["deleted"] for r in rows)

    assert follow() == (set(DOCUMENTS), 0)
    assert follow() == (set(), 0)
    grown = {**DOCUMENTS, "blog/new": ["New", "It came."], "blog/wiper": ["Wiper", "It wipes."]}
    put_corpus(workspace.corpus, grown)
    assert follow() == ({"blog/new", "blog/wiper"}, 1)
    withdraw(workspace, ["blog/secret"])  # as `forget` does first
    put_corpus(workspace.corpus, grown, markings={"blog/loader": "TLP:AMBER"})
    assert follow() == ({"blog/loader"}, 2 if unit == "sentence" else 1)
    assert "ecret" not in str(pq.read_table(files[-1]).to_pylist())
    small_model(seed=1).save(workspace.models / "mine")
    assert follow() == ({"blog/loader", "blog/new", "blog/wiper"}, 0)


def test_the_earlier_file_must_be_an_export_of_that_unit_and_is_kept(workspace, tmp_path):
    def vectors(*words):
        words = ["-C", workspace.root, "vectors", "--model", workspace.models / "mine", *words]
        return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout

    vectors(first := tmp_path / "first", "--unit", "passage")
    pq.write_table(pq.read_table(first).drop_columns(["marking", "deleted"]), first)  # a release's
    out = tmp_path / "out"
    assert "Wrote 0 vectors" in vectors(out, "--since", first)
    for words, said in [
        ([first, "--since", first], "will not overwrite"),
        ([out, "--since", first, "--unit", "sentence"], "a row for each passage"),
        ([out, "--since", workspace.params], r"params\.yaml cannot be read"),
        ([out, "--since", tmp_path / "missing"], "missing cannot be read"),
    ]:
        with pytest.raises(OutlinevecError, match=said):
            vectors(*words)
