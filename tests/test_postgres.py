from concurrent.futures import ThreadPoolExecutor

import boto3
import pytest
from sqlalchemy import text
from tests.servers import PASSWORD, S3_SECRET, answers, free_ports, new_bucket, postgres, started

from outlinevec import OutlinevecError
from outlinevec.postgres import Database, StoreAway
from outlinevec.registry.store import TUNING_EXPERIMENT, has_store, open_store
from outlinevec.registry.tracking import find_run, new_run
from outlinevec.training.loop import Check
from outlinevec.workspace import Workspace
from outlinevec_flows.runtime.processes import tool

TRACKING, ARTIFACTS = "OUTLINEVEC_MLFLOW_URL", "OUTLINEVEC_ARTIFACTS_URL"


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)


def refusal(call, *arguments, kind=OutlinevecError):
    """The error's message, which is one line without a secret."""
    with pytest.raises(kind) as raised:
        call(*arguments)
    message = str(raised.value)
    assert "\n" not in message
    assert "hush" not in message
    return message


def keys(bucket):
    listing = boto3.Session().client("s3").list_objects_v2(Bucket=bucket)
    return [item["Key"] for item in listing.get("Contents", [])]


@pytest.mark.parametrize(
    ("setting", "url", "remedy"),
    [
        (TRACKING, "postgresql://team:a@hush@127.0.0.1/db", "%40"),
        (TRACKING, "postgresql://team:hush", "not of the form"),
        (TRACKING, "mysql://team:hush@127.0.0.1/db", "not of the form"),
        (TRACKING, "hush", "not of the form"),
        (TRACKING, "http://team:hush@127.0.0.1", "MLFLOW_TRACKING_PASSWORD"),
        (ARTIFACTS, "s3://team:hush@bucket", "AWS_SECRET_ACCESS_KEY"),
        (ARTIFACTS, "/a/folder", "s3://BUCKET"),
    ],
)
def test_a_malformed_setting_is_named_and_not_repeated(
    workspace, monkeypatch, setting, url, remedy
):
    monkeypatch.setenv(setting, url)
    message = refusal(open_store, workspace)
    assert message.startswith(setting)
    assert remedy in message


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://team:hush@127.0.0.1:{}/db",
        "postgres://team@127.0.0.1:{}/db?password=hush",
        "http://127.0.0.1:{}",
    ],
)
def test_a_store_that_is_down_is_named(workspace, monkeypatch, silent_port, url):
    monkeypatch.setenv(TRACKING, url.format(silent_port))
    message = refusal(open_store, workspace, kind=StoreAway)
    assert all(part in message for part in (f"127.0.0.1:{silent_port}", "refused", TRACKING))


@pytest.mark.slow
def test_a_wrong_password_and_another_stores_database_are_refused(
    workspace, monkeypatch, postgres_url
):
    monkeypatch.setenv(TRACKING, postgres_url.replace(PASSWORD, "wrong-hush"))
    assert "password authentication failed" in refusal(open_store, workspace)
    with Database.parse(TRACKING, postgres_url).connect() as connection:
        connection.execute(text("CREATE TABLE alembic_version (version_num text)"))
    monkeypatch.setenv(TRACKING, postgres_url)
    assert "one of its own" in refusal(open_store, workspace)


@pytest.mark.slow
def test_a_bucket_that_cannot_be_used_is_named(workspace, monkeypatch, s3_endpoint, silent_port):
    monkeypatch.setenv(ARTIFACTS, "s3://absent/models")
    assert "NoSuchBucket" in refusal(open_store, workspace)
    monkeypatch.setenv(ARTIFACTS, f"s3://{new_bucket()}")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", f"not-{S3_SECRET}")
    assert "SignatureDoesNotMatch" in refusal(open_store, workspace)
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{silent_port}")
    assert "Could not connect" in refusal(open_store, workspace)


@pytest.mark.slow
def test_workspaces_share_a_database_and_learn_when_it_goes(
    tmp_path_factory, monkeypatch, s3_endpoint, capfd
):
    first, second, third = (Workspace(tmp_path_factory.mktemp("member")) for _ in range(3))
    bucket = new_bucket()
    monkeypatch.setenv(ARTIFACTS, f"s3://{bucket}/ml/")
    with postgres() as url:
        monkeypatch.setenv(TRACKING, url)
        with ThreadPoolExecutor(2) as pool:
            store, other = pool.map(open_store, (first, second))
        run = new_run(store, "ours", {"family": "ours"})
        assert find_run(other, "family", "ours").id == run.id
        assert has_store(third)
        assert PASSWORD not in repr(run)

        monkeypatch.delenv(ARTIFACTS)  # the database knows the bucket
        later = new_run(open_store(third), "later", {})
        later.store.client.log_text(later.id, "kept", "note.txt")
        assert keys(bucket) == [f"ml/outlinevec/{later.id}/artifacts/note.txt"]
    assert not list(first.state.glob("*.db"))
    assert "MLflow's store" in refusal(run.log_check, Check(1, 2.0, 3.0), kind=StoreAway)
    assert "Traceback" not in capfd.readouterr().err


@pytest.mark.slow
def test_a_bucket_takes_new_artifacts_and_the_earlier_ones_stay(
    workspace, monkeypatch, s3_endpoint
):
    store = open_store(workspace)
    assert store.client.get_experiment_by_name(TUNING_EXPERIMENT) is None
    early = new_run(store, "early", {})
    store.client.log_text(early.id, "on disk", "note.txt")

    monkeypatch.setenv(ARTIFACTS, f"s3://{(bucket := new_bucket())}")
    store = open_store(workspace)
    late = new_run(store, "late", {})
    store.client.log_text(late.id, "in the bucket", "note.txt")
    assert keys(bucket) == [f"outlinevec/{late.id}/artifacts/note.txt"]
    assert store.client.get_run(early.id).info.artifact_uri.startswith(workspace.state.as_uri())

    # A run that is taken up again knows the checks that it has.
    for run in (late, find_run(store, "mlflow.runName", "late")):
        for step in (1, 2, 1):
            run.log_check(Check(step, 2.0, 3.0))
    assert [point.step for point in store.client.get_metric_history(late.id, "dev_loss")] == [1, 2]


@pytest.mark.slow
def test_an_mlflow_server_keeps_the_runs_and_the_artifacts(
    workspace, tmp_path, monkeypatch, s3_endpoint
):
    [port] = free_ports(1)
    url = f"http://127.0.0.1:{port}"
    monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    command = tool("mlflow", "server", "--workers", "1", "--host", "127.0.0.1", "--port", str(port))
    with started(command, tmp_path / "log", lambda: answers(f"{url}/health"), 1, cwd=tmp_path):
        monkeypatch.setenv(TRACKING, url)
        run = new_run(open_store(workspace), "ours", {})
        run.store.client.log_text(run.id, "kept", "note.txt")
        assert [path.read_text() for path in tmp_path.glob("mlartifacts/**/note.txt")] == ["kept"]
        monkeypatch.setenv(ARTIFACTS, f"s3://{new_bucket()}")
        assert f"unset {ARTIFACTS}" in refusal(open_store, workspace)
    assert "refused" in refusal(run.log_check, Check(1, 2.0, 3.0), kind=StoreAway)
