import json
import shutil
import socket

import pytest
from tests.servers import S3_KEY, S3_SECRET, free_ports, new_bucket
from typer.testing import CliRunner

from outlinevec.postgres import Database
from outlinevec_flows.cli import app
from outlinevec_flows.config.params import read_params
from outlinevec_flows.diagnosis import host
from outlinevec_flows.updates.intake import take_in
from outlinevec_flows.workspace.creation import create_workspace


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setattr(host, "_PORTS", dict(zip(host._PORTS, free_ports(2), strict=True)))
    monkeypatch.setattr(host, "has_gpu_driver", lambda: False)
    monkeypatch.setattr("outlinevec.models.bases._cached", lambda _: None)  # a new user's machine
    return create_workspace(tmp_path / "a workspace", "sample", [])


def doctor(folder):
    """The checks that are not `ok`, as {name: "status: detail"}."""
    done = CliRunner().invoke(app, ["-C", str(folder), "doctor", "--json"], catch_exceptions=False)
    report = json.loads(done.stdout)
    failed = any(check["status"] == "failed" for check in report["checks"])
    assert (done.exit_code, report["ok"]) == (int(failed), not failed)
    assert "hush" not in done.output
    rows = (check.values() for check in report["checks"])
    return {name: f"{status}: {detail}" for name, status, detail in rows if status != "ok"}


def statuses(found):
    optional = ("base models", "ocr")
    return {name: text.partition(":")[0] for name, text in found.items() if name not in optional}


def point_remote_at(workspace, url, more=""):
    (workspace.root / ".dvc/config.local").write_text(f"['remote \"store\"']\nurl = {url}\n{more}")


def test_a_new_workspace_is_well_and_stays_as_it_was(workspace):
    before = sorted(workspace.root.rglob("*"))
    [(name, text)] = doctor(workspace.root).items()
    assert (name, text[:22]) == ("base models", "warning: not here yet:")
    printed = CliRunner().invoke(app, ["-C", str(workspace.root), "doctor"])
    assert printed.exit_code == 0
    assert "ok       catalog      state/catalog.db, which the first run makes" in printed.stdout
    assert sorted(workspace.root.rglob("*")) == before


def test_a_wrong_folder_or_parameter_fails(workspace, tmp_path):
    assert "outlinevec init" in doctor(tmp_path)["workspace"]
    workspace.params.write_text(workspace.params.read_text() + "sede: 1\n")
    found = doctor(workspace.root)
    assert statuses(found) == {"workspace": "failed"}
    assert "sede" in found["workspace"]


def test_each_local_fault_is_found(workspace):
    take_in(workspace, read_params(workspace), remote=False)
    assert statuses(doctor(workspace.root)) == {}

    next(workspace.raw.glob("*/*")).unlink()
    shutil.rmtree(workspace.data / "corpora")
    shutil.rmtree(workspace.benchmarks / "sample")
    (workspace.state / "mlflow.db").write_text("not a database" * 100)
    with workspace.catalog.open("r+b") as catalog:
        catalog.seek(4096)
        catalog.write(b"\xff" * 4096)
    point_remote_at(workspace, workspace.params / "below a file")
    with socket.create_server(("127.0.0.1", host._PORTS["mlflow"])):
        found = doctor(workspace.root)
    assert statuses(found) == {
        **dict.fromkeys(("catalog", "mlflow", "dvc remote", "corpus", "sources"), "failed"),
        **dict.fromkeys(("ports", "benchmarks"), "warning"),
    }
    assert "lacks 1 of 40" in found["corpus"]
    assert found["ports"].endswith("--mlflow-port")


def test_a_gpu_that_torch_cannot_see_is_a_warning(workspace, monkeypatch):
    monkeypatch.setattr(host, "has_gpu_driver", lambda: True)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 0)
    assert statuses(doctor(workspace.root)) == {"device": "warning"}


def test_a_driver_that_is_too_old_is_a_warning_with_the_remedy(workspace, monkeypatch, old_driver):
    monkeypatch.setattr(host, "has_gpu_driver", lambda: True)
    found = doctor(workspace.root)["device"]
    assert found.startswith("warning: training will use the CPU")
    assert "driver 580 or later" in found


@pytest.mark.slow
def test_a_teams_stores_are_asked_and_left_empty(
    workspace, monkeypatch, postgres_url, s3_endpoint, silent_port
):
    databases, bucket = ("catalog", "mlflow", "optuna"), new_bucket()
    for name in databases:
        monkeypatch.setenv(f"OUTLINEVEC_{name.upper()}_URL", postgres_url)
    point_remote_at(workspace, f"s3://{bucket}/dvc")
    assert statuses(doctor(workspace.root)) == {"artifacts": "warning"}
    assert Database.parse("", postgres_url).tables() == []

    monkeypatch.setenv("OUTLINEVEC_ARTIFACTS_URL", f"s3://{bucket}/mlflow")
    keys = f"access_key_id = {S3_KEY}\nsecret_access_key = {S3_SECRET}"
    point_remote_at(workspace, f"s3://{bucket}/dvc", keys)
    assert statuses(doctor(workspace.root)) == {"dvc remote": "warning"}

    down = f"127.0.0.1:{silent_port}"
    for name in databases:
        monkeypatch.setenv(f"OUTLINEVEC_{name.upper()}_URL", f"postgresql://a:hush@{down}/{name}")
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{down}")
    monkeypatch.setenv("OUTLINEVEC_DASK_ADDRESS", f"tcp://{down}")
    monkeypatch.setattr("outlinevec_flows.services.cluster._SECONDS_TO_CONNECT", 1)
    found = doctor(workspace.root)
    assert statuses(found) == dict.fromkeys(
        (*databases, "artifacts", "dvc remote", "dask"), "failed"
    )
    assert all(down in found[name] for name in statuses(found))
