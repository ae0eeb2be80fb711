"""A workspace whose files are damaged, or which has been moved or made read-only."""

import json
import os
import shutil
import subprocess
import sys

import optuna
import pytest
from tests.registry.test_backups import DAMAGE
from typer.testing import CliRunner

import outlinevec
from outlinevec.errors import OutlinevecError
from outlinevec.models.vector_cache import VectorCache
from outlinevec.registry.store import open_store
from outlinevec.training.study_store import open_studies
from outlinevec_flows import cli
from outlinevec_flows.diagnosis import data
from outlinevec_flows.services.outcomes import cause_of
from outlinevec_flows.services.temporary_server import set_aside_if_damaged
from outlinevec_flows.versioning.dvc_repo import stage_graph

KINDS = ("truncated", "empty", "garbage")


@pytest.fixture
def run(used, monkeypatch):
    monkeypatch.setattr(cli, "show_progress", lambda: None)  # it would outlive the runner's stderr
    return lambda *words: CliRunner().invoke(cli.app, ["-C", str(used.root), *words])


def refusal(done):
    assert isinstance(done.exception, OutlinevecError), done.exception
    return str(done.exception)


@pytest.mark.parametrize("kind", KINDS)
def test_each_file_is_named_with_a_remedy_and_the_champion_loads(used, kind):
    VectorCache(used.vectors).wrap("a", outlinevec.load(workspace=used.root).encode)(["cookies"])
    assert data.files(used) == "none is damaged"
    for pattern in (
        *("data/manifest.jsonl", "data/corpus/sentences/*", "data/prepared/texts/tokens.npy"),
        *("data/pairs/pairs.json", "models/static/*.safetensors", "reports/decisions.json"),
        *("state/learned.json", "state/index/*/documents.arrow"),
        *["state/vectors/a.db"] * (kind != "empty"),
    ):
        [path] = used.root.glob(pattern)
        whole = path.read_bytes()
        DAMAGE[kind](path)
        with pytest.raises(OutlinevecError, match=f"^{path} is damaged.*; (delete|`outlinevec)"):
            data.files(used)
        assert str(path) in cause_of(used, ValueError("hush"))
        assert outlinevec.load(workspace=used.root).encode(["a"]).any()
        path.write_bytes(whole)
    assert cause_of(used, ValueError("hush")) == "ValueError; see the log"


def test_an_unforeseen_error_names_the_damaged_file_or_else_stays_itself(used, run, monkeypatch):
    monkeypatch.setattr("outlinevec_flows.workspace.status.read_status", lambda _: 1 / 0)
    assert isinstance(run("status").exception, ZeroDivisionError)
    DAMAGE["truncated"](shard := next(used.corpus.glob("sentences/*")))
    assert refusal(run("search", "cookies", "--refresh")).startswith(f"{shard} is damaged")
    assert run("search", "--no-such-option").exit_code == 2


@pytest.mark.parametrize("kind", KINDS)
def test_the_remedy_for_a_damaged_catalog_works(used, run, kind):
    DAMAGE[kind](used.catalog)
    said = refusal(run("status"))
    assert str(used.catalog) in said
    assert "move it aside, and `outlinevec ingest`" in said
    used.catalog.unlink()
    assert run("ingest").exit_code == 0
    assert json.loads(run("status", "--json").stdout)["documents"] == 11


@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_raw_document_is_not_read_and_comes_back(used, run, kind):
    assert run("ingest").exit_code == 0
    DAMAGE[kind](raw := next(used.raw.glob("*/*")))
    shutil.rmtree(used.state / "parsed", ignore_errors=True)
    assert refusal(run("stage", "annotate")).startswith(f"{raw} is damaged")
    with pytest.raises(OutlinevecError, match=f"{raw} is damaged.*delete it"):
        data.corpus(used)
    raw.unlink()
    assert run("ingest").exit_code == 0
    assert data.corpus(used) == "11 documents"


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *(("dvc.yaml", kind) for kind in ("empty", "garbage")),
        *((".dvc/config", kind) for kind in ("empty", "garbage")),
        (".dvcignore", "garbage"),
    ],
)
def test_a_damaged_file_of_dvcs_is_named(used, name, kind):
    DAMAGE[kind](path := used.root / name)
    with pytest.raises(OutlinevecError, match=f"^{path}[: ].*`outlinevec init`"):
        stage_graph(used)


@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_journal_takes_new_trials(used, kind):
    DAMAGE[kind](journal := used.state / "optuna.journal")
    with open_studies(journal) as store:
        optuna.create_study(study_name="new", storage=store.storage).optimize(lambda _: 1.0, 2)
    with open_studies(journal) as store:
        assert len(optuna.load_study(study_name="new", storage=store.storage).trials) == 2
        assert len(optuna.get_all_study_names(store.storage)) == 1 + (kind == "truncated")


@pytest.mark.parametrize("kind", KINDS)
def test_only_a_damaged_history_of_runs_is_set_aside(used, kind):
    (database := used.state / "prefect/prefect.db").parent.mkdir(exist_ok=True)
    shutil.copy(used.catalog, database)
    set_aside_if_damaged(used)
    DAMAGE[kind](database)
    set_aside_if_damaged(used)
    assert (database.exists(), (used.state / "backups/prefect.damaged.db").exists()) == (
        False,
        True,
    )


def test_a_read_only_registry_that_is_damaged_is_read_from_its_backup(used, run, monkeypatch):
    open_store(used)
    DAMAGE["empty"](database := used.state / "mlflow.db")
    monkeypatch.setattr("outlinevec.registry.backups.is_read_only", lambda _: True)
    assert json.loads(run("status", "--json").stdout)["champion"]["family"] == "static"
    assert database.read_bytes() == b""


READER = """
import json, sys
from outlinevec_flows.cli import main

def ending(words):
    sys.argv[1:] = words
    try:
        main()
    except SystemExit as end:
        return end.code or 0

print("\\n" + json.dumps([ending(words) for words in json.loads(sys.argv[1])]))
"""


@pytest.mark.slow
def test_a_moved_and_read_only_workspace_answers_and_refuses_changes(used, tmp_path):
    # Without this capability, root is held to a file's permissions too.
    held = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if held and not (shutil.which(held[0]) and subprocess.call([*held, "true"]) == 0):
        pytest.skip("root cannot be kept from writing here")
    outlinevec.search("cookies", workspace=used.root)  # which builds today's index
    root = used.root.rename(tmp_path / "moved")
    (tmp_path / "lines").write_text("It steals cookies.\n")
    (tmp_path / "c.csv").write_text("id,name\nT1539,Steals cookies\n")
    (report := tmp_path / "report.md").write_text("The Emotet trojan came. It steals cookies.\n")
    reading = [
        ["tag", str(report), "--catalog", str(tmp_path / "c.csv")],
        *(["coref", str(report)], ["vectors", str(tmp_path / "v.parquet")]),
        ["embed", str(tmp_path / "lines"), "--out", str(tmp_path / "out.npy")],
        *(["status"], ["search", "cookies"], ["models", "list"], ["models", "decisions"]),
    ]
    writing = [["ingest"], ["run"], ["retrain"], ["up"], ["models", "promote", "ours"]]
    subprocess.run(["chmod", "-R", "a-w", root], check=True)
    try:
        command = [*held, sys.executable, "-c", READER, json.dumps(reading + writing)]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    finally:
        subprocess.run(["chmod", "-R", "u+w", root], check=True)
    assert "Traceback" not in done.stderr
    endings = json.loads(done.stdout.splitlines()[-1])
    assert endings[: len(reading)] == [0] * len(reading)
    for said in endings[len(reading) :]:
        assert said.startswith("error: ")
        assert str(root) in said
        assert "access" in said or "writable" in said, said
