import os
import shutil
import sys
from datetime import UTC, datetime, timedelta

import boto3
import mlflow
import numpy as np
import pytest
from dvc.repo import Repo
from prefect import flow, get_client, runtime
from prefect.artifacts import create_markdown_artifact
from tests.flows.workspace.removal.nights import STATIC, Team, corpus_object, post
from tests.servers import new_bucket
from tests.workspaces import Place

from outlinevec.errors import OutlinevecError
from outlinevec.registry import by_hand
from outlinevec.registry.decisions import Decision, enact
from outlinevec.registry.listing import find_listed
from outlinevec.registry.retention import expired
from outlinevec.registry.store import as_default
from outlinevec.serving.aliases import hold
from outlinevec.serving.demand import ASKED, day, note_demand
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import read_params
from outlinevec_flows.versioning import snapshots
from outlinevec_flows.versioning.objects import ObjectStore
from outlinevec_flows.versioning.sharing import share_weights
from outlinevec_flows.workspace import templates
from outlinevec_flows.workspace.creation import create_workspace
from outlinevec_flows.workspace.removal.prefect_runs import runs_before
from outlinevec_flows.workspace.upgrades import upgrade

pytestmark = pytest.mark.slow

STORES = (".dvc/cache", "state/dvc-store")


def stored(root):
    folders = (*STORES, "state/artifacts", "state/checkpoints", "state/vectors")
    return {p: p.stat().st_size for f in folders for p in (root / f).rglob("*") if p.is_file()}


def in_stores(owner, *nights):
    return [(owner.root / store / corpus_object(*nights)).exists() for store in STORES]


def test_retention_is_on_in_a_new_workspace_and_stays_off_in_an_earlier_one(used, tmp_path):
    upgrade(used)
    owner = Team(used.root)
    for profile in templates.profiles():
        assert read_params(create_workspace(tmp_path / profile, profile, [])).retention.rollbacks
    before = stored(owner.root)
    assert (owner.root / "state/upgrades").exists()
    assert "Retention is off" in owner.command("prune")
    assert read_params(owner.workspace).retention is None
    assert stored(owner.root) == before


def test_what_is_kept_and_why(owner):
    def leaving(rollbacks=0, newest=1, in_use=()):
        found = expired(owner.store, rollbacks, newest, in_use)
        return [version.number for version in found if version.name == STATIC]

    client = owner.store.client
    assert (leaving(), leaving(1), leaving(2), leaving(newest=3)) == ([1, 2], [1], [], [1])
    assert leaving(in_use=[owner.static(2).exact_name, owner.static(1).uri]) == []

    owner.command("models", "pin", owner.static(1).exact_name)
    assert "(pinned)" in owner.command("models", "list")
    enact(owner.store, Decision(STATIC, "awaiting approval", "", "", f"{STATIC}/2", 3, 3))
    assert leaving() == []
    owner.command("models", "unpin", "static/1")
    enact(owner.store, Decision(STATIC, "awaiting approval", "", "", f"{STATIC}/4", 3, 3))
    assert leaving() == [1, 2]

    client.set_registered_model_alias(STATIC, "production", "1")
    client.create_registered_model("theirs")
    with as_default(owner.store.uri):
        client.create_model_version("theirs", owner.static(2).source, owner.static(2).run_id)
    assert leaving() == []


def test_a_version_stays_while_a_client_or_the_search_index_names_it(owner):
    note_demand(owner.workspace, find_listed(owner.workspace, owner.static(1).exact_name))
    with Place(owner.root).params() as params:
        params["search"] = {"model": "static/2"}
    Team(owner.root).prune(rollbacks=0)
    assert owner.statics() == [1, 2, 3, 4]
    owner.store.client.set_model_version_tag(STATIC, "1", ASKED, day(ago=91))
    held = hold(owner.workspace, "static")
    by_hand.promote(owner.store, STATIC, owner.static(4))
    owner.prune(rollbacks=0)
    assert (held.number, owner.statics()) == (3, [3, 4])


def test_prune_frees_what_it_announced_and_the_rest_still_works(owner, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])  # which MLflow puts a model's own code into
    owner.command("models", "pin", "static/1")
    (owner.root / "state/vectors").mkdir(exist_ok=True)
    (cached := owner.root / f"state/vectors/{owner.static(2).model_hash}.db").write_text("vectors")
    (unfinished := owner.root / "state/checkpoints/ours.safetensors").touch()
    (owner.root / "own.txt").write_text("The owner's own data.")
    with Repo(str(owner.root)) as repo:
        repo.add(str(owner.root / "own.txt"))
    first, before = owner.vector(owner.static(1).exact_name), stored(owner.root)

    announced = owner.prune(dry_run=True, rollbacks=0)
    assert stored(owner.root) == before
    assert owner.prune(rollbacks=0) == announced
    assert announced.size == sum(before[path] for path in before.keys() - stored(owner.root).keys())
    assert announced.size > 10**6
    assert owner.prune(rollbacks=0).removed == []

    assert owner.statics() == [1, 3, 4]
    assert (in_stores(owner, 2), in_stores(owner, 2, 3)) == ([False] * 2, [True] * 2)
    assert (cached.exists(), unfinished.exists()) == (False, True)
    assert not (owner.root / "state/checkpoints/static.safetensors").exists()
    (owner.root / "own.txt").unlink()
    with Repo(str(owner.root)) as repo:
        repo.checkout(str(owner.root / "own.txt.dvc"))
    with as_default(owner.store.uri):
        served = mlflow.pyfunc.load_model(owner.static(1).uri)
    np.testing.assert_allclose(served.predict(["The loader steals cookies."]), first, atol=1e-6)
    then = owner.restore(3, tmp_path / "then")
    assert (then / "data/corpus/nights").read_text() == repr([post(2), post(3)])
    with pytest.raises(OutlinevecError, match=r"static has no version 2.*pruned"):
        by_hand.roll_back(owner.store, STATIC)


def test_a_prune_that_was_cut_short_is_finished_by_the_next(owner, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(ObjectStore, "remove", lambda *_: 1 / 0)
        owner.prune(rollbacks=0)
    assert (owner.statics(), in_stores(owner, 2)) == ([3, 4], [True] * 2)
    owner.prune(rollbacks=0)
    assert in_stores(owner, 2) == [False] * 2


def test_nothing_goes_while_it_is_not_known_what_a_version_needs(owner):
    [lock] = owner.root.glob(f"state/artifacts/*/{owner.static(3).run_id}/*/workspace/dvc.lock")
    lock.write_text("")
    before = stored(owner.root)
    with pytest.raises(OutlinevecError, match=r"dvc\.lock in MLflow's run .* is damaged"):
        owner.prune(rollbacks=0)
    assert stored(owner.root) == before


def test_on_s3_a_workspace_prunes_its_own_and_not_what_another_needs(
    owner, s3, tmp_path, monkeypatch
):
    def keys():
        pages = boto3.Session().client("s3").get_paginator("list_objects_v2")
        return {item["Key"] for page in pages.paginate(Bucket=bucket) for item in page["Contents"]}

    owner.use_s3(bucket := new_bucket(), monkeypatch)
    with monkeypatch.context() as patch:
        patch.delenv("OUTLINEVEC_ARTIFACTS_URL")
        other = Team(shutil.copytree(owner.root, tmp_path / "other", symlinks=True))
        snapshots._claim(other.workspace, other.store)
    fifth, sixth = owner.night(5), owner.night(6)
    assert [key for key in keys() if fifth.run_id in key]

    assert owner.prune(dry_run=True).size > 10**6
    for refused in (fifth.source[-32:], corpus_object(2, 3, 4, 5)):
        s3.refuses = lambda key, refused=refused: refused in key
        with pytest.raises(OutlinevecError, match=f"refused to delete .*{refused}"):
            owner.prune()
    s3.refuses = lambda key: False
    assert "1 objects in DVC's remote" in owner.prune().removed
    assert owner.statics() == [1, 2, 3, 6]
    left = keys()
    assert not [key for key in left if fifth.run_id in key or fifth.source[-32:] in key]
    kept = [f"dvc/{corpus_object(*range(2, last + 1))}" in left for last in (4, 5, 6)]
    assert kept == [True, False, True]
    assert np.isfinite(owner.vector(sixth.exact_name)).all()


def test_only_this_workspaces_old_runs_leave_a_teams_prefect_server(tmp_path, prefect_api):
    @flow(name="retrain")
    def night(workspace):
        create_markdown_artifact(workspace, key="pruned")
        return runtime.flow_run.id

    ours, theirs = night(str(tmp_path)), night(str(tmp_path / "other"))
    workspace, now = Workspace(tmp_path), datetime.now(UTC)
    assert runs_before(workspace, now - timedelta(days=1)) == []
    [removal] = runs_before(workspace, now)
    removal.apply()
    with get_client(sync_client=True) as client:
        runs = {str(run.id) for run in client.read_flow_runs(sort="START_TIME_DESC")}
        of_artifacts = {str(one.flow_run_id) for one in client.read_artifacts()}
    assert runs & {ours, theirs} == of_artifacts & {ours, theirs} == {theirs}


def test_equal_weights_are_one_file_and_a_working_copy_is_never_the_registrys(tmp_path):
    weights = os.urandom(1 << 20)
    names = ("state/artifacts/1/w", "state/artifacts/2/w", ".dvc/cache/ab/cd")
    names += ("models/hybrid/w", "state/index/e/model/w", "models/static/w")
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_bytes(weights[::-1] if "static" in name else weights)
    share_weights(Workspace(tmp_path))
    inodes = [(tmp_path / name).stat().st_ino for name in names]
    assert [inodes.index(inode) for inode in inodes] == [0, 0, 0, 3, 3, 5]
    assert [(tmp_path / name).read_bytes() == weights for name in names] == [True] * 5 + [False]
