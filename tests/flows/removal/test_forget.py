"""A secret is planted, found in every store, forgotten, and looked for again in every file."""

import io
import sqlite3
import zlib
from contextlib import closing, suppress

import boto3
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from filelock import FileLock
from sqlalchemy import NullPool, create_engine
from sqlalchemy.schema import CreateTable
from tests.flows.removal.nights import post
from tests.servers import new_bucket
from tests.workspaces import Place

import outlinevec
from outlinevec.errors import OutlinevecError
from outlinevec.registry.versions import LEARNED_FORGOTTEN, OVERALL, all_versions, champion
from outlinevec.sources.manifest import read_manifest
from outlinevec_flows.removal import forgetting
from outlinevec_flows.retraining import retrain
from outlinevec_flows.updates import intake
from outlinevec_flows.versioning.objects import ObjectStore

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


def erase(owner, *names):
    chosen = forgetting.choose(owner.workspace, owner.params, names)
    plan = forgetting.plan(owner.workspace, owner.params, chosen)
    forgetting.erase(owner.workspace, owner.params, plan)
    return [version.number for version in plan.learners]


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
        *(".dvc/cache", "data/corpus", "data/raw"),
        *("state/artifacts", "state/dvc-store", "state/later-cache", "state/logs"),
    }
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(ObjectStore, "remove", lambda *_: 1 / 0)
        erase(owner, "night-3.md")
    assert erase(owner, "night-3.md") == [3, 4]
    intake.poll(owner.workspace, owner.params)
    assert holders("Zq3xv", owner.root) == set()

    before, after = owner.restore(2, tmp_path / "before"), owner.restore(4, tmp_path / "after")
    assert (before / "data/corpus/nights").read_text() == repr([post(2)])
    assert identities(after) == identities(owner.root) == identities(before) | {"posts/night-4.md"}
    assert (holders("Zq3xv", after), holders("Zq4xv", after)) == (set(), {"data/raw", ".dvc/cache"})


def test_nor_does_any_object_on_s3(owner, s3_endpoint, monkeypatch):
    owner.use_s3(bucket := new_bucket(), monkeypatch)
    owner.night(5)
    assert {"s3/dvc", "s3/mlflow"} <= holders("Zq5xv", owner.root, bucket)
    assert erase(owner, "night-3.md", "posts/night-5.md") == [3, 4, 5]
    assert holders("Zq5xv", owner.root, bucket) == holders("Zq3xv", owner.root, bucket) == set()
    assert "s3/dvc" in holders("Zq4xv", owner.root, bucket)


def test_prefects_own_database_is_cleaned_while_it_is_open(owner, tmp_path):
    from prefect.server.database.orm_models import Base

    (database := owner.root / "state/prefect/prefect.db").parent.mkdir(exist_ok=True)
    with create_engine(f"sqlite:///{database}", poolclass=NullPool).begin() as connection:
        for table in Base.metadata.tables.values():
            connection.execute(CreateTable(table))
    (owner.root / "state/backups/prefect.damaged.db").write_text(post(3))
    with closing(sqlite3.connect(database, isolation_level=None)) as server:
        server.execute("PRAGMA journal_mode = WAL")
        server.execute("PRAGMA secure_delete = OFF")
        columns = "id, created, updated, name, level, timestamp, message"
        server.execute(f"INSERT INTO log ({columns}) VALUES (1, 1, 1, '', 20, 1, ?)", [post(3)])
        assert "state/prefect" in holders("Zq3xv", owner.root)
        erase(owner, "night-3.md")
        assert holders("Zq3xv", owner.root) == set()


def test_search_goes_on_without_what_was_forgotten_or_deleted(owner, preloading):
    def found(query):
        return {hit.document for hit in outlinevec.search(query, workspace=owner.root, limit=1000)}

    secret = "fits in forty lines"
    assert {"data/corpus", "state/dvc-store", "state/index"} <= holders(secret, owner.root)
    assert "posts/wickerpane.md" in found(secret)
    assert "With --retrain" in owner.command("forget", "wickerpane.md", typed="y\n")
    assert holders(secret, owner.root) == set()
    assert {"posts/wickerpane.md", "posts/cobblewisp.md"} & found(secret) == {"posts/cobblewisp.md"}

    (owner.root / "posts/cobblewisp.md").unlink()
    with Place(owner.root).params() as params:
        params["retention"] = {"rollbacks": 1}
    outcome = retrain(str(owner.root))
    assert (outcome.status, outcome.removed_documents, outcome.faults) == ("skipped", 1, [])
    assert {"posts/wickerpane.md", "posts/cobblewisp.md"} & found(secret) == set()
    assert "outlinevec-static/1" in outcome.pruned[0]

    said = owner.command("forget", "wickerpane.md", "--retrain", "--yes")
    assert "deleted outlinevec-static/2, outlinevec-static/3, outlinevec-static/4." in said
    assert owner.statics() == [5]
    assert not any(LEARNED_FORGOTTEN in version.tags for version in all_versions(owner.store))
    assert champion(owner.store, OVERALL) and found(secret)
    assert holders(secret, owner.root) == set()
