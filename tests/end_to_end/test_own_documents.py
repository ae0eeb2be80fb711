"""A user's own folders, and what can be wrong with them."""

import json
import shutil
import socket
from pathlib import Path

import pytest
from tests.end_to_end.in_process import InProcess

import outlinevec_flows

pytestmark = pytest.mark.slow

POSTS = Path(outlinevec_flows.__file__).with_name("sample") / "posts"


@pytest.fixture
def own(tmp_path):
    for name in ("reports", "notes"):
        (tmp_path / name).mkdir()
    InProcess(tmp_path).outlinevec(
        "init", "w", "--source", "reports", "--source", "notes", "--with-papers"
    )
    return InProcess(tmp_path / "w")


def test_a_small_folder_with_a_bad_file_and_no_model_hub_gives_a_champion(
    own, tmp_path, monkeypatch, shared_prefect
):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.delenv("HF_HUB_CACHE", raising=False)
    for post in sorted((POSTS / "malware").iterdir())[:4]:
        shutil.copy(post, tmp_path / "reports")
    (tmp_path / "reports" / "dump.html").write_bytes(bytes(range(256)) * 20)
    (tmp_path / "notes").rmdir()
    own.shrink(["ours", "static"], base="example/encoder")
    with own.params() as params:
        params["join"] = {"hybrid": {}}
        params["benchmarks"] = ["stsb", "answer-list:mine.csv"]
    rows = "".join(f"question {n},answer {n}\n" for n in range(12))
    (own.root / "data/benchmarks/mine.csv").write_text(f"query,answer\n{rows}")
    run = own.outlinevec("run")
    assert "notes does not exist" in run.stderr
    assert "quarantined reports/dump.html: binary" in run.stderr
    assert "Skipped stsb" in run.stdout
    assert "sections MRR" in run.stdout
    assert "own-mine MRR" in run.stdout
    for key in ("static", "hybrid"):
        assert f"Failed {key}: the base model example/encoder could not be downloaded" in run.stdout
    status = json.loads(own.outlinevec("status", "--json").stdout)
    assert (status["documents"], status["quarantined"]) == (5, 1)
    assert status["champion"]["family"] == "ours"


def test_an_empty_corpus(own, shared_prefect):
    assert "the corpus is empty" in own.refusal("run")


def test_ingest_fails_only_if_no_source_can_be_read_and_loses_nothing(own, tmp_path):
    (tmp_path / "reports" / "a.md").write_text("# A\n\nText.\n")
    own.outlinevec("ingest")
    shutil.rmtree(tmp_path / "reports")
    assert "reports does not exist" in own.outlinevec("ingest").stderr
    (tmp_path / "notes").rmdir()
    assert "no source could be read" in own.refusal("ingest")
    status = json.loads(own.outlinevec("status", "--json").stdout)
    assert (status["documents"], status["champion"]) == (1, None)


def test_a_workspace_inside_its_source_does_not_read_itself(tmp_path):
    (tmp_path / "a.md").write_text("# A\n\nText.\n")
    here = InProcess(tmp_path)
    here.outlinevec("init", ".", "--source", ".")
    assert [here.outlinevec("ingest").stdout.split()[0] for _ in range(2)] == ["1", "1"]


def test_mistakes_get_one_line(own):
    assert "not a workspace" in own.refusal("-C", "configs", "run")
    assert "gone.txt: No such file" in own.refusal("embed", "gone.txt", "--out", "x.npy")
    assert "no models yet" in own.refusal("embed", "params.yaml", "--out", "x.npy")
    with own.params() as params:
        params["train"]["ours"]["stpes"] = 5
    assert "train.ours: unknown key 'stpes'" in own.refusal("run")


def test_data_fetch_takes_the_real_data_from_a_folder(tmp_path, data_dir):
    InProcess(tmp_path).outlinevec("init", "w", "--profile", "security")
    security = InProcess(tmp_path / "w")
    assert "data fetch" in security.refusal("ingest")
    assert "non-commercial" in security.outlinevec("data", "fetch", "--from", data_dir).stderr
    assert security.outlinevec("ingest").stdout.startswith("5451 documents")
