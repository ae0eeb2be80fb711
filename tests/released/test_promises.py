"""What was stored with a release still opens whole."""

import json
import shutil
import sys
import tarfile
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest
from tests.workspaces import Place

import outlinevec
from outlinevec.models.embedder import model_hash
from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import check_workspace
from outlinevec_flows.updates.preparation import is_outdated
from outlinevec_flows.workspace.stored_settings import suit_word_table
from outlinevec_flows.workspace.templates import generated_files
from outlinevec_flows.workspace.upgrades import upgrade

RELEASES = sorted(Path(__file__).parent.glob("*.tar.xz"))
REPORTS = (["status"], ["models", "list"], ["models", "decisions"])
# Users' models and workspaces hold these.
STORED_PATHS = (
    "outlinevec.models.loading.load_folder",
    "outlinevec_flows.cli:main",
)


@pytest.fixture(scope="module", params=RELEASES, ids=lambda path: path.name[:7])
def unpacked(request, tmp_path_factory):
    with tarfile.open(request.param) as archive:
        archive.extractall(home := tmp_path_factory.mktemp("released"), filter="data")
    return home


@pytest.fixture(scope="module")
def answers(unpacked):
    return json.loads((unpacked / "answers.json").read_text())


@pytest.fixture
def old(unpacked, tmp_path):
    return Place(shutil.copytree(unpacked / "workspace", tmp_path / "w"))


@pytest.mark.parametrize("path", STORED_PATHS)
def test_a_stored_path_still_leads_to_its_function(path):
    assert callable(resolve_name(path))


def test_the_modules_that_are_run_by_name_still_run(tmp_path):
    for module in ("outlinevec_flows", "outlinevec.models.recurrent.speed"):
        assert "sage:" in Place(tmp_path).shell(sys.executable, "-m", module, "--help").stdout


def test_every_config_key_is_still_read(old):
    assert len(check_workspace(Workspace.at(old.root)).families) == 8


def test_the_settings_that_a_release_gave_static_are_replaced_and_the_users_kept(old):
    with old.params() as params:
        params["models"]["static"].update(learning_rate=100, scale=7)
        params["tune"]["static"]["trials"] = 0
    workspace = Workspace.at(old.root)
    assert suit_word_table(workspace)
    now = check_workspace(workspace)
    assert (now.models["static"].learning_rate, now.models["static"].scale) == (40, 7)
    assert (now.tune["static"].trials > 0, now.train["static"].steps) == (True, 2)
    with old.params() as params:
        params["tune"]["static"]["trials"] = 0
    assert not suit_word_table(workspace)


def test_every_model_gives_the_vectors_that_it_gave(old, answers):
    assert len(answers["vectors"]) == 11
    for name, expected in answers["vectors"].items():
        model = outlinevec.load(name, workspace=old.root)
        *short, _ = texts = answers["texts"]  # a release cut the last one at the model's limit
        np.testing.assert_allclose(model.encode(short), expected[:-1], atol=1e-5)
        np.testing.assert_allclose(model.encode(texts, truncate=True), expected, atol=1e-5)
        assert model.dimension == len(expected[0])


@pytest.mark.slow
def test_the_commands_open_it_and_search_finds_what_it_found(old, answers):
    for words in (*REPORTS, ["search", "steals browser cookies"], ["ingest"], ["doctor"]):
        assert json.loads(old.outlinevec(*words, "--json").stdout.splitlines()[0])
    for hit in answers["search"]:  # the order of hits is not promised; what the index holds is
        found = outlinevec.search(hit["text"], workspace=old.root, limit=1000, unit="sentence")
        assert (hit["text"], hit["document"], hit["index"]) in [
            (one.text, one.document, one.index) for one in found
        ]


@pytest.mark.slow
def test_a_version_is_restored_and_then_retrained_and_run(old, answers, tmp_path, shared_prefect):
    old.outlinevec("models", "restore", "static/1", tmp_path / "then")
    assert model_hash(tmp_path / "then/data/corpus") == model_hash(old.root / "data/corpus")
    upgrade(then := Workspace(tmp_path / "then"))
    assert then.pairs.is_dir() and not is_outdated(then)
    assert (then.root / "dvc.yaml").read_text() == generated_files()["dvc.yaml"]

    (old.root / "posts/brinelatch.md").rename(old.root / "posts/moved.md")
    (old.root / "configs/retrain.yaml").write_text("families: [static, hybrid]\n")
    retrained = old.outlinevec("retrain", "--force", "--json")
    assert "upgrade: dvc.yaml: updated" in retrained.stderr
    assert (old.root / "dvc.yaml").read_text() == generated_files()["dvc.yaml"]
    assert "an earlier release's tokens, and not of words; it starts anew" in retrained.stderr
    assert "outlinevec-hybrid/2" in retrained.stdout

    run = old.outlinevec("run", "--json")
    assert "upgrade" not in run.stderr
    first = outlinevec.load("models:/outlinevec-static/1", workspace=old.root)
    np.testing.assert_allclose(
        first.encode(answers["texts"]), answers["vectors"]["static"], atol=1e-5
    )


@pytest.mark.slow
def test_dvc_repro_finishes_the_graph_that_it_read_before_the_upgrade(old):
    (old.root / "state/bin").mkdir()  # the archive leaves out this link to the installed command
    (old.root / "state/bin/outlinevec").symlink_to(old.program)
    with old.params() as params:
        params["train"] = {key: params["train"][key] for key in ("static", "transformer")}
        params["tune"] = {key: params["tune"][key] for key in params["train"]}
    assert "upgrade: dvc.yaml: updated" in old.tool("dvc", "repro").stderr
    assert "hybrid" in (old.root / "reports/results.md").read_text()
