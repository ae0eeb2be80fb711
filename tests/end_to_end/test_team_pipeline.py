"""The pipeline with settings alone on PostgreSQL, S3, Dask, and a Prefect pool with its worker."""

import os
import re
import select
import socket
import time
from contextlib import suppress

import boto3
import httpx
import numpy as np
import psutil
import pytest
from prefect.settings import temporary_settings
from sqlalchemy import text
from tests.infra.test_infra import COMPOSE
from tests.servers import (
    PASSWORD,
    S3_SECRET,
    answers,
    free_ports,
    new_bucket,
    new_database,
    started,
)
from tests.workspaces import Place

import outlinevec
from outlinevec.postgres import Database
from outlinevec_flows.diagnosis import examine, stores
from outlinevec_flows.runtime.processes import tool
from outlinevec_flows.services.work_pools import register
from outlinevec_flows.workspace.creation import create_workspace

pytestmark = pytest.mark.slow

LOGIN = "team:prefect-Zt52-hush"
SECRETS = re.compile("|".join((PASSWORD, S3_SECRET, LOGIN.partition(":")[2])).encode())
LEASES = "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE"
STORES = ("CATALOG", "MLFLOW", "OPTUNA")


@pytest.fixture
def databases(postgres_url):
    return {name: new_database(postgres_url) for name in (*STORES, "PREFECT")}


@pytest.fixture
def prefect(databases, tmp_path, monkeypatch):
    """A server on PostgreSQL that asks for a password. It must make no request of its own."""
    [port] = free_ports(1)
    api = f"http://127.0.0.1:{port}/api"
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "p"))
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        environment = {
            **os.environ,
            "https_proxy": f"http://127.0.0.1:{proxy.getsockname()[1]}",
            "PREFECT_SERVER_API_AUTH_STRING": LOGIN,
            LEASES: COMPOSE["services"]["prefect"]["environment"][LEASES],
            "PREFECT_SERVER_DATABASE_CONNECTION_URL": databases["PREFECT"].replace(
                "://", "+asyncpg://"
            ),
        }
        command = tool("prefect", "server", "start", "--no-ui", "--port", str(port))
        log = tmp_path / "prefect.log"
        with (
            started(command, log, lambda: answers(f"{api}/health"), 2, env=environment),
            httpx.Client(base_url=api, auth=tuple(LOGIN.split(":")), timeout=60) as client,
        ):
            yield client
        assert select.select([proxy], [], [], 0)[0] == []


def ask(prefect, path, **body):
    return prefect.post(path, json=body).raise_for_status().json()


def command_lines(process):
    for member in process.children(recursive=True):
        with suppress(psutil.Error):
            yield " ".join(member.cmdline())


def contents(url):
    """Every row of a database, as text by table."""
    database = Database.parse("", url)
    with database.connect() as connection:
        return {
            table: connection.scalars(text(f'SELECT t::text FROM "{table}" t')).all()
            for table in database.tables()
        }


def test_the_pipeline_runs_on_a_teams_services(
    databases, s3_endpoint, prefect, dask_cluster, tmp_path, monkeypatch
):
    workspace, bucket = create_workspace(tmp_path / "w", "sample", []), new_bucket()
    place = Place(workspace.root)
    place.shrink(["ours"])
    with place.params() as params:
        params["evaluate"]["base_models"], params["coreference"] = [], []
    place.tool("dvc", "remote", "modify", "store", "url", f"s3://{bucket}/dvc")
    for name in STORES:
        monkeypatch.setenv(f"OUTLINEVEC_{name}_URL", databases[name])
    monkeypatch.setenv("OUTLINEVEC_ARTIFACTS_URL", f"s3://{bucket}/mlflow")

    assert "PREFECT_API_URL is not set" in place.refusal("deploy", "--pool", "team")
    monkeypatch.setenv("PREFECT_API_URL", api := str(prefect.base_url).rstrip("/"))
    with (
        temporary_settings({"api.url": api}),
        pytest.raises(outlinevec.OutlinevecError, match="answered 401"),
    ):
        register(workspace, "team")
    monkeypatch.setenv("PREFECT_API_AUTH_STRING", LOGIN)
    logged_in = {"api.url": api, "api.auth_string": LOGIN}
    place.outlinevec("deploy", "--pool", "team")
    with temporary_settings(logged_in):
        register(workspace, "team")  # a second time
    deployed = {each["name"]: each for each in ask(prefect, "/deployments/filter")}
    assert {name: each["work_pool_name"] for name, each in deployed.items()} == {
        "train-pipeline": "team",
        "retrain": "team",
    }
    [(_, limit)] = {
        (each["global_concurrency_limit"]["id"], each["global_concurrency_limit"]["limit"])
        for each in deployed.values()
    }
    assert (limit, len(deployed["retrain"]["schedules"])) == (1, 1)
    # A job would otherwise begin by copying its folder, which in the image is the workspace.
    step = {"prefect.deployments.steps.set_working_directory": {"directory": str(place.root)}}
    assert [each["pull_steps"] for each in deployed.values()] == [[step]] * 2

    slot = f"/v2/concurrency_limits/{deployed['retrain']['global_concurrency_limit']['id']}"
    prefect.patch(slot, json={"active_slots": 1}).raise_for_status()  # as a lost lease leaves it
    with temporary_settings(logged_in):
        with pytest.raises(outlinevec.OutlinevecError, match="holds the flows' one slot"):
            stores.prefect(workspace)
        register(workspace, "team")
    assert prefect.get(slot).json()["active_slots"] == 0
    prefect.delete(f"/deployments/{deployed['retrain']['id']}")  # whose hour may be now

    run = ask(
        prefect,
        f"/deployments/{deployed['train-pipeline']['id']}/create_flow_run",
        state={"type": "SCHEDULED"},
    )
    log, seen = tmp_path / "worker.log", set()
    with dask_cluster(2) as cluster:
        monkeypatch.setenv("OUTLINEVEC_DASK_ADDRESS", cluster.address)
        with temporary_settings(logged_in):
            doubtful = {found.name for found in examine(place.root) if found.status != "ok"}
        assert doubtful <= {"ports", "device"}
        command = tool("prefect", "worker", "start", "--pool", "team")
        with started(command, log, lambda: True, 2, cwd=tmp_path) as worker:
            deadline = time.monotonic() + 1200
            while run["state_type"] in ("SCHEDULED", "PENDING", "RUNNING"):
                assert worker.poll() is None and time.monotonic() < deadline, log.read_text()
                seen.update(command_lines(worker))
                time.sleep(2)
                run = prefect.get(f"/flow_runs/{run['id']}").json()
    assert run["state_type"] == "COMPLETED", log.read_text()

    rows = {name: contents(url) for name, url in databases.items()}
    assert len(rows["CATALOG"]["document"]) == 40
    assert len(rows["OPTUNA"]["trials"]) == 2
    assert (
        sum("annotate-batch" in row and "COMPLETED" in row for row in rows["PREFECT"]["task_run"])
        == 2
    )
    s3 = boto3.Session().client("s3")
    pages = s3.get_paginator("list_objects_v2").paginate(Bucket=bucket)
    keys = [item["Key"] for page in pages for item in page["Contents"]]
    assert {key.partition("/")[0] for key in keys} == {"dvc", "mlflow"}
    local = ("catalog.db", "mlflow.db", "optuna.journal", "artifacts", "dvc-store")
    assert [name for name in local if (place.root / "state" / name).exists()] == []

    # A colleague has the settings and no workspace.
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    lines = ["The loader steals browser cookies."]
    trained = outlinevec.load(place.root / "models/ours").encode(lines)
    assert np.array_equal(outlinevec.load("champion").encode(lines), trained)
    assert list(elsewhere.iterdir()) == []

    assert any("outlinevec" in line for line in seen)
    logs = [*tmp_path.rglob("*"), *cluster.home.rglob("*")]
    written = {
        "command lines": "\n".join(seen).encode(),
        **{name: repr(tables).encode() for name, tables in rows.items()},
        **{key: s3.get_object(Bucket=bucket, Key=key)["Body"].read() for key in keys},
        **{str(path): path.read_bytes() for path in logs if path.is_file()},
    }
    assert [name for name, content in written.items() if SECRETS.search(content)] == []
