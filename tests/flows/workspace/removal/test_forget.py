"""A secret is planted, found in every store, forgotten, and looked for again in every file."""

import io
import json
import os
import shutil
import sqlite3
import zlib
from contextlib import closing, suppress

import boto3
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from filelock import FileLock
from prefect.settings import get_current_settings
from tests.flows.workspace.removal.nights import STATIC, Team, corpus_object, dvc_here, post
from tests.servers import new_bucket

import outlinevec
from outlinevec.errors import OutlinevecError
from outlinevec.evaluation.judgments import store as judgments
from outlinevec.registry import by_hand
from outlinevec.registry.decisions import Decision, enact
from outlinevec.registry.store import as_default
from outlinevec.registry.versions import LEARNED_FORGOTTEN, OVERALL, champion, under_any_name
from outlinevec.sources import erasure, forgotten
from outlinevec.sources.manifest import read_manifest
from outlinevec.sources.store import RawStore
from outlinevec.workspace import Workspace
from outlinevec_flows.retraining import retrain
from outlinevec_flows.runs import replacement
from outlinevec_flows.services import background
from outlinevec_flows.updates import intake
from outlinevec_flows.versioning.objects import ObjectStore
from outlinevec_flows.workspace import restoring
from outlinevec_flows.workspace.removal import erasing, forgetting, rebuilding
from outlinevec_flows.workspace.retirement import retire_marked
from outlinevec_flows.workspace.upgrades import upgrade

pytestmark = pytest.mark.slow


def readable(content):
    """A file as it is, which shows a database's free pages, and unpacked."""
    yield content
    if content.startswith(b"PAR1"):
        yield repr(pq.read_table(io.BytesIO(content)).to_pydict()).encode()
    if content.startswith(b"ARROW1"):
        yield repr(pa.ipc.open_file(content).read_all().to_pydict()).encode()
    with suppress(zlib.error):
        while content:
            yield (stream := zlib.decompressobj()).decompress(content)
            content = stream.unused_data


def holders(secret, root, bucket=None):
    """The top two folders of each file or object that has the secret, but for the source's own."""
    files = {
        path.relative_to(root).as_posix(): path.read_bytes()
        for path in root.rglob("*")
        if path.is_file() and not path.is_relative_to(root / "posts")
    }
    if bucket:
        for item in boto3.Session().resource("s3").Bucket(bucket).objects.all():
            files[f"s3/{item.key}"] = item.get()["Body"].read()
    return {
        "/".join(name.split("/")[:2])
        for name, content in files.items()
        if any(secret.lower().encode() in text.lower() for text in readable(content))
    }


def begin(owner, *names):
    """All that a `forget` has done if it is killed right after its first write."""
    chosen = forgetting.choose(owner.workspace, owner.params, names)
    plan = forgetting.plan(owner.workspace, owner.params, chosen)
    forgetting.begin(owner.workspace, plan)
    return [version.number for version in plan.learners if version.name == STATIC]


def erase(owner, *names):
    learners = begin(owner, *names)
    erasing.erase(owner.workspace, owner.params, erasure.pending(owner.workspace))
    return learners


def found(owner, query):
    """With a word of another post, which a search by words alone finds too."""
    hits = outlinevec.search(f"{query} Cobblewisp", workspace=owner.root, limit=1000)
    return {hit.document for hit in hits}


def serving(owner, name="champion"):
    return outlinevec.load(name, workspace=owner.root).version


def assert_not_loaded(owner, version):
    for name in (version.exact_name, version.uri, version.source):
        with pytest.raises(OutlinevecError):
            serving(owner, name)


def alarms(owner):
    return " ".join(json.loads(owner.command("status", "--json", status=1))["alarms"])


def identities(root):
    return {entry.identity for entry in read_manifest(root / "data/manifest.jsonl")}


def test_it_says_what_it_would_do_and_does_nothing_without_a_yes(owner):
    before = holders("Zq3xv", owner.root)
    said = owner.command("forget", str(owner.root / "posts/night-3.md"), typed="n\n", status=1)
    assert "- posts/night-3.md\n" in said
    assert "that was: outlinevec-static/3, outlinevec-static/4.\n" in said
    with FileLock(owner.root / "state/run.lock"), pytest.raises(OutlinevecError, match="another"):
        owner.command("forget", "night-3.md", "--yes")
    with pytest.raises(OutlinevecError, match=r"there is no document 'nigth-4\.md'"):
        owner.command("forget", "night-3.md", "nigth-4.md", "--yes")
    assert holders("Zq3xv", owner.root) == before


def test_no_file_keeps_the_text_even_if_the_first_attempt_stops(owner, tmp_path, monkeypatch):
    (owner.root / "state/logs").mkdir(exist_ok=True)
    (owner.root / "state/logs/prepare.log").write_text(post(3))
    (owner.root / "state/later-cache").mkdir()
    (owner.root / "state/later-cache/entry").write_bytes(zlib.compress(post(3).encode()))
    assert holders("Zq3xv", owner.root) == {
        *(".dvc/cache", "data/corpus", "data/judgments", "data/raw", "state/judgments.db"),
        *("state/artifacts", "state/dvc-store", "state/later-cache", "state/logs"),
    }
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(ObjectStore, "remove", lambda *_: 1 / 0)
        erase(owner, "night-3.md")
    assert erase(owner, "night-3.md") == []
    assert (owner.statics(), champion(owner.store, STATIC).number) == ([1, 2], 2)
    intake.poll(owner.workspace, owner.params)
    assert holders("Zq3xv", owner.root) == set()

    before = owner.restore(2, tmp_path / "before")
    assert (before / "data/corpus/nights").read_text() == repr([post(2)])
    assert [one.quote for one in judgments.read(Workspace(before)).judgments] == [post(2)]
    assert [one.quote for one in judgments.read(owner.workspace).judgments] == [post(2), post(4)]
    assert identities(owner.root) == identities(before) | {"posts/night-4.md"}
    assert forgotten.in_file(Workspace(before)) == forgotten.in_file(owner.workspace) != set()


def test_a_models_other_names_go_with_it_and_the_base_serves(owner):
    third, client = owner.static(3), owner.store.client
    by_hand.promote(owner.store, OVERALL, third)
    client.create_registered_model("theirs")
    with as_default(owner.store.uri):
        client.create_model_version("theirs", third.source, third.run_id)
    owner.command("models", "pin", "static/3")
    erase(owner, "night-3.md")
    assert third.run_id not in {version.run_id for version in under_any_name(owner.store)}
    assert not list(owner.root.glob(f"state/artifacts/**/{third.source[-34:]}"))
    assert_not_loaded(owner, third)
    assert (serving(owner)[:4], serving(owner, "static")) == ("base", owner.static(2).exact_name)
    enact(owner.store, Decision(STATIC, "awaiting approval", "", "", f"{STATIC}/4", 2, 2))
    assert by_hand.approve(owner.store, STATIC) is None
    assert by_hand.roll_back(owner.store, STATIC).champion == 1


def test_what_s3_refuses_to_delete_is_not_called_forgotten(owner, s3, monkeypatch):
    owner.use_s3(bucket := new_bucket(), monkeypatch)
    fifth = owner.night(5)
    shutil.rmtree(owner.root / ".dvc/cache")  # so that only the bucket knows a folder's files
    assert {"s3/dvc", "s3/mlflow"} <= holders("Zq5xv", owner.root, bucket)
    s3.refuses = lambda key: not key.endswith(".dir")
    with pytest.raises(OutlinevecError, match=r"refused to delete s3://.*in DVC's remote"):
        owner.command("forget", "night-3.md", "posts/night-5.md", "--yes")
    assert holders("Zq5xv", owner.root, bucket) == {"s3/dvc", "s3/mlflow"}
    assert "refused to delete" in alarms(owner)
    assert_not_loaded(owner, fifth)

    s3.refuses = lambda key: key.endswith(corpus_object(2, 3))
    with pytest.raises(OutlinevecError, match=corpus_object(2, 3)):
        erase(owner, "night-3.md")
    s3.refuses = lambda key: False
    owner.command("ingest")
    assert holders("Zq5xv", owner.root, bucket) == holders("Zq3xv", owner.root, bucket) == set()
    assert "s3/dvc" in holders("Zq2xv", owner.root, bucket)
    assert erasure.pending(owner.workspace) is None


def test_after_a_kill_nothing_is_served_and_the_next_command_completes_it(
    owner, tmp_path, monkeypatch
):
    secret, third = "fits in forty lines", owner.static(3)
    api = get_current_settings().api.url
    by_hand.promote(owner.store, OVERALL, third)
    assert "posts/wickerpane.md" in found(owner, secret)
    with monkeypatch.context() as patch:
        patch.setenv("PREFECT_API_URL", api)
        begin(owner, "wickerpane.md")
    assert found(owner, secret) and "posts/wickerpane.md" not in found(owner, secret)
    assert_not_loaded(owner, third)
    assert serving(owner).startswith("base-")
    assert "has not finished" in alarms(owner)
    with pytest.raises(OutlinevecError, match="has not finished"):
        owner.restore(1, tmp_path / "restored")
    with pytest.raises(OutlinevecError, match="has not finished"):
        owner.command("stage", "annotate")
    monkeypatch.delenv("PREFECT_API_URL", raising=False)
    with pytest.raises(OutlinevecError, match="begun with PREFECT_API_URL"):
        owner.command("forget", "--resume")

    monkeypatch.setenv("PREFECT_API_URL", api)
    assert "cobblewisp" in owner.command("search", "Cobblewisp")
    assert (holders(secret, owner.root), owner.statics()) == (set(), [])
    assert "not replaced yet" in alarms(owner)


def test_when_no_document_is_left_the_models_are_gone_and_nothing_is_owed(owner):
    assert found(owner, "the loader")
    assert "Forgotten." in owner.command("forget", *identities(owner.root), "--yes", "--retrain")
    assert (owner.statics(), list(owner.workspace.models.iterdir())) == ([], [])
    assert (found(owner, "the loader"), replacement.unfinished(owner.workspace)) == (set(), [])


def test_the_versions_that_an_earlier_release_only_marked_are_deleted(owner):
    assert retire_marked(owner.workspace) == []
    by_hand.promote(owner.store, OVERALL, third := owner.static(3))
    for number in ("3", "4"):
        owner.store.client.set_model_version_tag(STATIC, number, LEARNED_FORGOTTEN, "2025-01-01")
    with pytest.raises(OutlinevecError, match="learned a forgotten document"):
        by_hand.promote(owner.store, STATIC, owner.static(4))
    assert "outlinevec-static/3, outlinevec-static/4" in retire_marked(owner.workspace)[0]
    assert (owner.statics(), champion(owner.store, OVERALL).family) == ([1, 2], "base")
    assert_not_loaded(owner, third)
    assert replacement.is_owed(owner.workspace, "models")


@pytest.mark.parametrize("release", ["used", "used_6cce996"])
def test_a_releases_workspace_is_pruned_and_forgets(release, request, prefect_api, monkeypatch):
    secret, workspace = "fits in forty lines", request.getfixturevalue(release)
    (database := workspace.state / "prefect/prefect.db").parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(database, isolation_level=None)) as server:
        server.execute("PRAGMA journal_mode = WAL")
        server.execute("CREATE TABLE events AS SELECT ?", [secret])
        upgrade(workspace)
        (owner := Team(workspace.root)).prune(rollbacks=0)
        (workspace.state / "backups/prefect.damaged.db").write_text(secret)
        assert owner.statics() == [1]
        assert {"state/prefect", "state/dvc-store"} <= holders(secret, owner.root)
        with monkeypatch.context() as patch, pytest.raises(OutlinevecError, match="vec down"):
            patch.setattr(background, "running", lambda _: {"prefect": None})
            erase(owner, "wickerpane.md")
        assert holders(secret, owner.root) == {"state/prefect"}
        assert not workspace.corpus.exists()
        assert outlinevec.search("browser cookies", workspace=owner.root)
        owner.command("ingest")
        assert (holders(secret, owner.root), owner.statics()) == (set(), [])
    assert serving(owner).startswith("base-")


def test_a_version_that_never_learned_it_stays_and_no_snapshot_is_edited(owner, tmp_path):
    def locks():
        return {path: path.read_bytes() for path in owner.root.glob("state/artifacts/**/dvc.lock")}

    (owner.root / "posts/held.md").write_text(post(9))
    intake.poll(owner.workspace, owner.params)
    intake.quarantine(owner.workspace, owner.params, {"posts/held.md": ("unlike the corpus", "")})
    owner.night(5)
    (history := owner.root / "state/prefect/prefect.db").touch()
    before, objects = locks(), set(owner.root.glob("state/dvc-store/files/md5/*/*"))
    assert "state/dvc-store" in holders("Zq9xv", owner.root)
    assert erase(owner, "held.md") == []
    assert (holders("Zq9xv", owner.root), locks(), history.exists()) == (set(), before, True)
    assert set(owner.root.glob("state/dvc-store/files/md5/*/*")) < objects

    then = Workspace(owner.restore(5, tmp_path / "then"))
    assert all(RawStore(then.raw).has(one.content_hash) for one in read_manifest(then.manifest))
    assert (then.corpus / "nights").read_text() == repr([post(n) for n in (2, 3, 4, 5)])
    assert holders("Zq9xv", then.root) == set()

    assert erase(owner, "night-5.md") == [5]
    assert holders("Zq5xv", owner.root) == set()
    erase(owner, "wickerpane.md")
    base = champion(owner.store, OVERALL)
    with pytest.raises(OutlinevecError, match="`forget` deletes a snapshot"):
        restoring.restore(owner.workspace, owner.store, base, tmp_path / "base")


def test_an_experiments_outputs_outlast_prune_and_not_forget(owner, tmp_path):
    (tried := owner.workspace.corpus / "tried").write_text(f"{post(3)} Jk7tried")
    dvc_here(owner.root, "commit", "--force", "annotate")
    dvc_here(owner.root, "exp", "save", "--name", "trial", "annotate")
    tried.unlink()
    owner.night(5)
    owner.prune(rollbacks=0)
    assert holders("Jk7tried", owner.root) == {".dvc/cache"}
    shutil.move(owner.root / ".dvc/cache", cache := tmp_path / "cache")  # as a team shares one
    dvc_here(owner.root, "cache", "dir", "--local", str(cache))
    erase(owner, "night-3.md")
    assert holders("Zq3xv", cache) == holders("Zq3xv", owner.root) == set()


def test_search_goes_on_while_the_models_are_replaced(owner, monkeypatch):
    def searching_first(workspace, *stages):
        during.append(found(owner, secret) & both)
        run(workspace, *stages)

    secret, both = "fits in forty lines", {"posts/wickerpane.md", "posts/cobblewisp.md"}
    assert {"data/corpus", "state/dvc-store", "state/index"} <= holders(secret, owner.root)
    during, run = [], rebuilding.run_stages
    monkeypatch.setattr(rebuilding, "run_stages", searching_first)
    assert "New models are trained" in owner.command("forget", "wickerpane.md", typed="y\n")
    assert during == [found(owner, secret) & both] * 2 == [{"posts/cobblewisp.md"}] * 2
    assert (owner.statics(), champion(owner.store, STATIC).number) == ([5], 5)
    assert (holders(secret, owner.root), replacement.unfinished(owner.workspace)) == (set(), [])

    (owner.root / "posts/cobblewisp.md").unlink()
    (old := owner.root / "state/upgrades/old").mkdir(parents=True)
    os.utime(old, (0, 0))
    outcome = retrain(str(owner.root))
    assert (outcome.status, outcome.removed_documents, outcome.faults) == ("skipped", 1, [])
    assert found(owner, secret) & both == set()
    assert (outcome.pruned, old.exists()) == (["the files that upgrades replaced"], False)

    begin(owner, "night-3.md")
    outcome = retrain(str(owner.root))
    assert (outcome.status, outcome.faults, owner.statics()) == ("promoted", [], [6])
    assert (holders("Zq3xv", owner.root), replacement.unfinished(owner.workspace)) == (set(), [])
