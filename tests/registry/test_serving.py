import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import httpx
import numpy as np
import psutil
import pytest

import outlinevec
from outlinevec.loading import find_model
from outlinevec.models.embedder import model_hash, nonzero_unit
from outlinevec.models.families import MODELS, recurrent_keys
from outlinevec.models.hybrid.joining import join_models
from outlinevec.models.loading import find_header
from outlinevec.models.recurrent.embedder import RecurrentEmbedder
from outlinevec.models.recurrent.learner import new_network
from outlinevec.models.recurrent.settings import RecurrentSettings
from outlinevec.models.static.table import WordTable
from outlinevec.models.static.words import WordEmbedder
from outlinevec.models.transformer.embedder import TransformerEmbedder, open_network
from outlinevec.registry.local import local_versions
from outlinevec.registry.registration import Candidate, register
from outlinevec.registry.store import open_store
from outlinevec.registry.versions import OVERALL, add_version, champion, family_name, set_champion
from outlinevec.stems import language_named
from outlinevec.workspace import Workspace
from outlinevec_flows.runtime.processes import child_environment, stop_tree

pytestmark = pytest.mark.slow

TEXTS = [
    "The loader steals cookies.",
    "",
    " \t",
    "勒索 برنامج 🔒",
    "a\ud800 \x00",
    "word " * 500,
]
PLATFORM = {"mlflow", "prefect", "dvc", "great_expectations"}


def local_champion(workspace, name):
    found = (v for v in local_versions(workspace, name) or () if "champion" in v.aliases)
    return next(((v.folder, v.model_hash) for v in found), None)


@pytest.fixture(scope="module")
def workspace(prepared, tiny_base, pairs, tmp_path_factory):
    """Each family and the base model is its own champion, and `static` is the best of all."""
    base = TransformerEmbedder("base", open_network(tiny_base.folder), "tiny")
    tuned = TransformerEmbedder("transformer", base.network, "tiny")
    static = WordEmbedder(WordTable.untrained(language_named("english"), 32), "tiny")
    models = [base, tuned, static, join_models(static, tuned, 0.5, pairs)]
    for key in recurrent_keys():
        network = new_network(key, prepared, RecurrentSettings(12, "adam", 0.01))
        models.append(RecurrentEmbedder(network, prepared.vocabulary))

    made = Workspace(tmp_path_factory.mktemp("served") / "a wörkspace")
    made.root.mkdir()
    store = open_store(made)
    for model in models:
        model.save(made.models / model.key)
        candidate = Candidate(model.key, made.models / model.key, {}, [], {}, {})
        set_champion(store, register(store, candidate, lambda run: None))
    for key in ("static", "ours"):
        best = champion(store, family_name(key))
        version = add_version(store, OVERALL, best.source, best.run_id, best.tags)
        if key == "static":
            set_champion(store, version)
    return made


def environment(workspace):
    return {**child_environment(), "MLFLOW_TRACKING_URI": f"sqlite:///{workspace.state}/mlflow.db"}


def test_every_family_loads_in_mlflow_from_another_folder(workspace, tmp_path):
    script = f"""if True:
        import json, sys, mlflow, numpy
        texts = json.load(sys.stdin)
        for key in {list(MODELS)}:
            model = mlflow.pyfunc.load_model(f"models:/outlinevec-{{key}}@champion")
            assert len(model.predict([])) == 0
            numpy.save(key, model.predict(texts))
        print(sys.modules["outlinevec"].__file__)
    """
    code = subprocess.check_output(
        [sys.executable, "-c", script],
        input=json.dumps(TEXTS),
        cwd=tmp_path,
        env=environment(workspace),
        text=True,
    )
    assert not code.startswith(outlinevec.__file__)  # it ran the code that the model carries
    for key in MODELS:
        expected = nonzero_unit(outlinevec.load(key, workspace=workspace.root).encode(TEXTS))
        assert len(expected) == len(TEXTS)
        np.testing.assert_allclose(np.linalg.norm(expected, axis=1), 1, atol=1e-5)
        np.testing.assert_array_equal(np.load(tmp_path / f"{key}.npy"), expected, err_msg=key)


def test_the_champion_is_served(workspace, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = (
        f"mlflow models serve -m models:/outlinevec@champion --env-manager local --port {port}"
    )
    server = psutil.Popen(command.split(), cwd=tmp_path, env=environment(workspace))

    def post(inputs):
        body, kind = json.dumps({"inputs": inputs}), {"Content-Type": "application/json"}
        url = f"http://127.0.0.1:{port}/invocations"
        return httpx.post(url, content=body, headers=kind, timeout=60, trust_env=False)

    try:
        for _ in range(600):
            with socket.socket() as probe:
                if server.poll() is not None or probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.5)
        expected = nonzero_unit(outlinevec.load(workspace=workspace.root).encode(TEXTS))
        np.testing.assert_array_equal(np.float32(post(TEXTS).json()["predictions"]), expected)
        assert post([]).json() == {"predictions": []}
        refused = post(["a", 17])
        assert refused.status_code == 400
        assert "17" in refused.json()["message"]
    finally:
        stop_tree(server)


@pytest.mark.parametrize("name", [OVERALL, *map(family_name, MODELS)])
def test_the_champion_found_without_mlflow_is_mlflows(workspace, name):
    folder, identity = local_champion(workspace, name)
    expected = champion(open_store(workspace), name).model_hash
    assert identity == model_hash(find_header(folder).parent) == expected


def test_a_copied_store_is_followed_and_an_unknown_one_is_left_to_mlflow(
    workspace, tmp_path, monkeypatch
):
    copy = Workspace(shutil.copytree(workspace.root, tmp_path / "copy", copy_function=os.link))
    (copy.state / "mlflow.db").unlink()
    shutil.copy(workspace.state / "mlflow.db", copy.state)
    assert local_champion(copy, OVERALL)[0].is_relative_to(copy.root)
    assert local_champion(copy, "outlinevec-none") is None

    by_alias = find_model("models:/outlinevec@champion", copy.root)
    before = by_alias.identity()
    open_store(copy).client.set_registered_model_alias(OVERALL, "champion", "2")
    assert outlinevec.load(workspace=copy.root).key == by_alias.load().key == "ours"
    assert by_alias.identity() != before

    with closing(sqlite3.connect(copy.state / "mlflow.db")) as connection:
        connection.execute("ALTER TABLE registered_model_aliases RENAME TO aliases")
    assert local_champion(copy, OVERALL) is None
    monkeypatch.setenv("OUTLINEVEC_MLFLOW_URL", "http://127.0.0.1:1")
    assert local_champion(workspace, OVERALL) is None


@pytest.mark.parametrize(
    ("script", "unwanted"),
    [
        ("outlinevec.load('models/hybrid').encode(['a'])", set()),
        (
            "from outlinevec_flows.cli import app\nfor name in ('static', 'champion'): "
            "app(['embed', 'models/static/model.json', '--out', 'x.npy', '--model', name], "
            "standalone_mode=False)",
            {"torch", "pandas", "sqlalchemy"},
        ),
    ],
    ids=["hybrid", "embed"],
)
def test_loading_and_encoding_import_no_platform_tool(workspace, script, unwanted):
    script = f"import sys, outlinevec\n{script}\nprint(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=workspace.root, text=True)
    assert (PLATFORM | unwanted).isdisjoint(loaded.split())
