import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

import outlinevec_flows
from outlinevec.evaluation.results import Comparison, Results
from outlinevec.models.embedder import model_hash
from outlinevec.registry.decisions import Decision
from outlinevec.registry.store import open_store
from outlinevec.registry.tracking import new_run
from outlinevec.registry.versions import BASE_REVISION, Version
from outlinevec.storage import write_json
from outlinevec_flows.config.params import read_params
from outlinevec_flows.report.finished import FinishedRun
from outlinevec_flows.workspace.creation import create_workspace

MARKUP = "</bdi><img src=x onerror=alert(1)><script>alert(2)</script>{{7*7}}"
SECRET = "Zq7xkvordu"


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def secret():
    return SECRET


def make_workspace(home, base, annotate_folder, prepare_into):
    """The sample's posts, with markup and a secret in a refused file's name and in every label."""
    posts = shutil.copytree(Path(outlinevec_flows.__file__).parent / "sample/posts", home / "posts")
    (posts / f"{SECRET}<img src=x onerror=alert(3)>.txt").touch()
    for post in posts.glob("*/*.md"):
        line = f"The password of the {post.stem} account is {SECRET} until further notice."
        post.write_text(f"{post.read_text()}\n{line}\n")
    workspace = create_workspace(home / "a workspace", "sample", [str(posts)])
    words = ["cookies", "keystrokes", "passwords", "backups", "invoices", "tokens", "wallets"]
    rows = [f"It steals {w} {SECRET} {MARKUP},{MARKUP} theft of {w},dev" for w in words]
    (workspace.benchmarks / "mine.csv").write_text("\n".join(["query,answer,split", *rows]))

    given = yaml.safe_load(workspace.params.read_text())
    given["benchmarks"] = ["sample-techniques", "answer-list:mine.csv"]
    given["models"]["static"] |= {"base": base.name, "batch_size": 32}
    given["models"]["static"]["term_documents"] = 3  # which earlier releases had
    given["models"]["ours"] |= {"hidden_size": 8, "batch_size": 8}
    given["tune"] = {
        "ours": {"trials": 3, "steps": 2, "checks": 1, "dev_targets": 8},
        "static": {"trials": 0, "steps": 1},
    }
    given["train"] = {
        key: {"study": key, "steps": 6, "checks": 3, "dev_targets": 16} for key in given["tune"]
    }
    given |= {"join": {}, "evaluate": {"loss_targets": 16}}
    workspace.params.write_text(yaml.safe_dump(given))
    annotate_folder(posts, workspace.state).rename(workspace.corpus)
    prepare_into(workspace.corpus, workspace.data)
    return workspace


def add(store, name, key, folder, digest, run_id=None, **tags):
    """A version without MLflow's packaging, which is slow and which the report does not read."""
    tags |= {"family": key, "model_hash": digest}
    if not store.client.search_registered_models(f"name = '{name}'"):
        store.client.create_registered_model(name)
    run_id = run_id or new_run(store, key, tags).id
    return Version.of(store.client.create_model_version(name, folder.as_uri(), run_id, tags))


@pytest.fixture(scope="session")
def add_version():
    return add


@pytest.fixture(scope="session")
def finished(tiny_base, annotate_folder, prepare_into, tmp_path_factory):
    """A run in which `static` took the place of `ours`, version 1 of `outlinevec`."""
    from outlinevec.models.families import Inputs, learners
    from outlinevec.training import loop
    from outlinevec.training.curves import write_curve
    from outlinevec_flows.runs.studies import run_study
    from outlinevec_flows.runs.suite import open_suite
    from outlinevec_flows.versioning.fingerprints import fingerprint_file

    home = tmp_path_factory.mktemp("reported")
    workspace = make_workspace(home, tiny_base, annotate_folder, prepare_into)
    params, store = read_params(workspace), open_store(workspace)
    write_json(fingerprint_file(workspace, "ours"), "code")
    write_json(workspace.tuning("ours"), run_study(workspace, params, "ours"))
    write_json(workspace.tuning("static"), {"study": {"worth": {"heading": 0.25, "list": -0.01}}})
    suite = open_suite(workspace, params)
    results, registered = Results(), {}
    for key, training in params.train.items():
        settings, folder = params.models[key], workspace.models / key
        learner = learners(Inputs(workspace, key, settings))({}, training.schedule, 0)
        write_curve(workspace.curve(key), loop.train(learner, training.schedule).curve)
        learner.embedder().save(folder)
        digest = model_hash(folder)
        results.rows.update(suite.evaluate(learner.embedder(), digest).rows)
        registered[key] = add(store, f"outlinevec-{key}", key, folder, digest)
        add(store, "outlinevec", key, folder, digest, registered[key].run_id)
    results.rows.update(suite.baselines([tiny_base], []).rows)
    base = ("base", tiny_base.folder, "b" * 64)
    revision = {BASE_REVISION: tiny_base.revision}
    registered["base"] = add(store, "outlinevec-base", *base, **revision)
    add(store, "outlinevec", *base, registered["base"].run_id, **revision)

    won = (
        Comparison("benchmarks", 0.6, 0.4, 0.15, 0.25),
        Comparison("general similarity", 0.7, 0.8),
    )
    close = (Comparison("benchmarks", 0.6, 0.59, -0.02, 0.04),)
    decision = Decision(
        "outlinevec",
        "promoted",
        "it is better",
        "benchmarks",
        "outlinevec-static/1",
        2,
        1,
        won,
        close,
    )
    decisions = [replace(decision, name="outlinevec-static", champion=1, former=None), decision]
    return FinishedRun(workspace, params, store, suite, results, registered, decisions)
