"""`init` and `run` from a wheel, and then everything that a user does with the result."""

import json
import shutil
import socket
from collections import Counter

import numpy as np
import pytest
from mlflow import MlflowClient
from ruamel.yaml import YAML
from sentence_transformers import SentenceTransformer
from tests.end_to_end.in_process import InProcess

import outlinevec
from outlinevec.models.embedder import model_hash
from outlinevec.models.families import FAMILIES, MODELS, recurrent_keys

pytestmark = pytest.mark.slow

VALIDATION = "reports/validation.json"


@pytest.fixture(scope="module")
def trained(place, wheel_program, tiny_base, tmp_path_factory):
    home = tmp_path_factory.mktemp("user")
    place(home, wheel_program).outlinevec("init", "my workspace")
    workspace = place(home / "my workspace", wheel_program)
    workspace.shrink(base=tiny_base.folder)
    with workspace.params() as params:
        for study in ("cse2", "skip-thought"):  # `ours` stands for the recurrent families
            params["tune"][study]["trials"] = 0
    gate = workspace.root / "configs/gate.yaml"
    gate.write_text(gate.read_text().replace("min_gain: 0.0", "min_gain: 0.5"))
    workspace.first_run = place(home, wheel_program).outlinevec("-C", "my workspace", "run")
    return workspace


@pytest.fixture
def client(trained):
    uri = f"sqlite:///{trained.root}/state/mlflow.db"
    return MlflowClient(uri, uri)


@pytest.fixture
def copy(trained, place, tmp_path):
    """A copy, for tests that change things."""
    shutil.copytree(trained.root, tmp_path / "copy", symlinks=True)
    return place(tmp_path / "copy", trained.program)


def champions(workspace):
    rows = json.loads(InProcess(workspace.root).outlinevec("models", "list", "--json").stdout)
    return {row["name"]: row["version"] for row in rows if row["champion"]}


def test_a_run_shows_progress_and_ends_with_scores_and_a_next_step(trained):
    out, progress = trained.first_run.stdout, trained.first_run.stderr
    assert all(
        word in out for word in (*FAMILIES, "unigram", "bm25", "tiny", "majority", "Smoke test")
    )
    assert "-C 'my workspace' embed" in out
    assert "train@cse1" in progress
    assert "Warning" not in progress


def test_every_family_has_a_champion(trained):
    assert set(champions(trained)) == {"outlinevec", *(f"outlinevec-{key}" for key in MODELS)}
    status = json.loads(trained.outlinevec("status", "--json").stdout)
    assert (status["documents"], status["quarantined"]) == (40, 0)
    # No family gains the 0.5 that this gate asks for, so none may take the base model's place.
    assert status["champion"] == {"family": "base", "version": 1, "uri": "models:/outlinevec/1"}


def test_mlflow_compares_the_families_and_knows_their_lineage(trained, client):
    runs = client.search_runs([client.get_experiment_by_name("outlinevec").experiment_id])
    by_key = {run.info.run_name.rpartition("-")[0]: run for run in runs}  # named as its version
    assert (sorted(by_key), len(runs)) == (sorted(MODELS), len(MODELS))
    assert all("test.sections.mrr" in run.data.metrics for run in runs)
    assert len({frozenset(by_key[key].data.metrics) for key in recurrent_keys()}) == 1
    [corpus] = YAML().load(trained.root / "dvc.lock")["stages"]["annotate"]["outs"]
    defaults = YAML().load(trained.root / "params.yaml")["models"]
    for key in by_key.keys() - {"hybrid", "base"}:
        curve = client.get_metric_history((run := by_key[key]).info.run_id, "dev_loss")
        assert len(curve) >= 2
        assert run.data.metrics["dev_loss"] == min(point.value for point in curve)
        assert run.data.tags["corpus_dvc_hash"] == corpus["md5"]
        study = (trained.root / "reports/tuning" / f"{run.data.params['study']}.json").read_text()
        values = {**defaults[key], **json.loads(study)}
        assert float(run.data.params["learning_rate"]) == values["learning_rate"]


def test_each_trial_is_a_nested_run(client):
    runs = client.search_runs([client.get_experiment_by_name("outlinevec-tuning").experiment_id])
    parents = Counter(run.data.tags.get("mlflow.parentRunId") for run in runs)
    assert parents.pop(None) == 3
    assert list(parents.values()) == [2] * 3


def test_embed_gives_a_row_per_line(trained, tmp_path):
    lines = ["The loader steals cookies.", "", "café\u2028au lait"]
    (tmp_path / "in.txt").write_bytes("\r\n".join([*lines, ""]).encode("utf-16"))
    trained.outlinevec("embed", tmp_path / "in.txt", "--model", "cse1", "--out", tmp_path / "x.npy")
    expected = outlinevec.load(trained.root / "models/cse1").encode(lines)
    np.testing.assert_allclose(np.load(tmp_path / "x.npy"), expected, atol=1e-6)


def test_export_writes_a_champion_for_sentence_transformers(trained, tmp_path):
    trained.outlinevec("models", "export", "static", tmp_path / "out")
    stock = SentenceTransformer(str(tmp_path / "out"), trust_remote_code=True)
    vectors = stock.encode(["It steals cookies."])
    expected = outlinevec.load(trained.root / "models/static").encode(["It steals cookies."])
    np.testing.assert_allclose(vectors, expected, atol=1e-6)
    assert "export static" in InProcess(trained.root).refusal("models", "export", "ours", "no")


def test_dvc_builds_nothing_that_the_flow_built(trained):
    before, holders = trained.built(), champions(trained)
    assert "nothing has changed" in trained.tool("dvc", "repro").stderr
    assert (trained.built(), champions(trained)) == (before, holders)
    assert "dev.loss.vocabulary_words" in trained.tool("dvc", "metrics", "show").stdout
    trained.tool("dvc", "plots", "show")
    assert "dev_loss" in (trained.root / "dvc_plots/index.html").read_text()


def test_a_stage_gives_the_same_weights_as_a_command_as_it_did_in_the_flow(copy):
    made = {
        key: model_hash(copy.root / "models" / key) for key in ("cse1", "static", "transformer")
    }
    for key in made:
        shutil.rmtree(copy.root / "models" / key)
        InProcess(copy.root).outlinevec("stage", "train", key)
    assert {key: model_hash(copy.root / "models" / key) for key in made} == made


def test_a_nan_loss_leaves_the_earlier_results_whole(copy, shared_prefect):
    holders, weights = champions(copy), copy.root / "models/ours/weights.safetensors"
    earlier = weights.read_bytes()
    with copy.params() as params:
        params["tune"]["ours"]["trials"] = 0
        params["models"]["ours"]["learning_rate"] = 1e35
    assert "NaN" in copy.refusal("run")
    assert (weights.read_bytes(), champions(copy)) == (earlier, holders)


def test_a_parameter_outdates_one_family_and_a_failed_expectation_stops_its_training(copy):
    before = copy.built()
    with copy.params() as params:
        params["train"]["ours"]["steps"] = 7
    stale = json.loads(copy.tool("dvc", "status", "--json").stdout)
    assert stale.keys() - {"ingest", "promote"} == {"train@ours"}  # those two run every time

    with (copy.root / "configs/expectations/sentences.yaml").open("a") as suite:
        suite.write("- type: expect_column_value_lengths_to_be_between\n")
        suite.write("  kwargs: {column: text, max_value: 90}\n")
    refusal = copy.tool("dvc", "repro", ok=False).stderr
    assert "expect_column_value_lengths_to_be_between" in refusal
    assert "document='sample/" in refusal
    assert {name for name, time in copy.built().items() if before[name] != time} == {VALIDATION}
    assert json.loads((copy.root / VALIDATION).read_text())["success"] is False


def test_a_port_in_use_is_named(trained):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = str(server.getsockname()[1])
        assert f"port {port} is in use" in trained.refusal("up", "--prefect-port", port)


def test_the_default_retraining_trains_static_on_and_joins_hybrid_anew(copy, shared_prefect):
    before = copy.built()
    post = copy.root / "data/corpora/sample/malware/sootferry.md"
    post.with_name("new.md").write_text(" ".join(reversed(post.read_text().split(". "))))
    outcome = json.loads(copy.outlinevec("retrain", "--force", "--json").stdout)
    assert outcome["new_documents"] == 1
    remade = {path for path, time in copy.built().items() if time != before[path]}
    assert {path for path in remade if path.startswith("models/")} == {
        "models/static/model.json",
        "models/hybrid/model.json",
    }
    offered = {made["challenger"] for made in outcome["decisions"] if made["name"] == "outlinevec"}
    assert {"outlinevec-static/2", "outlinevec-hybrid/2"} <= offered
    start = json.loads((copy.root / "data/parents/static/start.json").read_text())
    assert start["origin"] == "models:/outlinevec-static/1"
    first, second = (outlinevec.load(f"hybrid/{n}", workspace=copy.root) for n in (1, 2))
    assert first.weight == second.weight
