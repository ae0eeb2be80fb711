"""Keeping track of services. Processes that only wait stand in for the servers."""

import os
import shutil
import socket
import threading
from dataclasses import asdict, replace
from pathlib import Path

import psutil
import pytest

from outlinevec.errors import OutlinevecError
from outlinevec.storage import read_json, write_json
from outlinevec.workspace import Workspace
from outlinevec_flows.services import background, logins
from outlinevec_flows.workspace.creation import create_workspace


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(tmp_path / "w")
    environment = {**os.environ, background._SERVICE_OF: str(workspace.root)}
    started = [
        background._start(workspace, name, "", ["sleep", "600"], environment) for name in "ab"
    ]
    write_json(workspace.state / "services.json", list(map(asdict, started)))
    yield workspace
    for process in filter(None, (service.process() for service in started)):
        process.kill()


def test_a_service_that_stops_is_an_error_and_takes_the_others_along(workspace):
    running = background.running(workspace)
    running["b"].process().kill()
    with pytest.raises(OutlinevecError, match=r"b has stopped; see .*logs/b\.log"):
        background.supervise(workspace, running)
    background.stop_own(workspace)
    assert running["a"].process() is None


def test_down_ends_the_supervision_without_an_error(workspace):
    running = background.running(workspace)
    (stopping := threading.Thread(target=background.down, args=[workspace])).start()
    background.supervise(workspace, running)
    stopping.join()
    assert not any(service.process() for service in running.values())


@pytest.mark.parametrize("content", [b"", b'[{"name": "a", "u', b"\xff\xfe", b"[1]"])
def test_down_finds_the_services_without_their_record(workspace, content):
    running = background.running(workspace)
    (workspace.state / "services.json").write_bytes(content)
    background.down(workspace)
    assert [service.process() for service in running.values()] == [None, None]
    assert not (workspace.state / "services.json").exists()


def test_the_services_follow_a_move_and_not_a_copy(workspace, tmp_path):
    assert background.down(Workspace(shutil.copytree(workspace.root, tmp_path / "copy"))) == []
    assert background.down(Workspace(workspace.root.rename(tmp_path / "moved"))) == ["a", "b"]


@pytest.mark.skipif(not psutil.LINUX, reason="only there does a process's start follow the clock")
@pytest.mark.parametrize("seconds", [3, -3600])
def test_setting_the_clock_leaves_the_services_alive(workspace, monkeypatch, seconds):
    booted = psutil.boot_time()
    monkeypatch.setattr(psutil._pslinux, "boot_time", lambda: booted + seconds)
    assert list(background.running(workspace)) == ["a", "b"]


def test_a_later_process_with_the_same_pid_is_no_service(workspace):
    earlier = background.running(workspace)["a"]
    assert replace(earlier, started=earlier.started - 60, identity=1).process() is None


def test_up_keeps_its_own_services_and_replaces_those_of_an_earlier_release(workspace):
    first, second = read_json(record := workspace.state / "services.json")
    names = ("prefect", "mlflow", "server", "deployment")
    rows = [{**(second if name == "server" else first), "name": name} for name in names]
    write_json(record, rows)
    with socket.create_server(
        (background.HOST, 0)
    ) as taken:  # which stops `up` before it starts any
        ports = [taken.getsockname()[1]] * 3
        kept = background.up(workspace, *ports).values()
        assert all(service.process() for service in kept)
        write_json(record, [{k: row[k] for k in ("name", "url", "pid", "started")} for row in rows])
        with pytest.raises(OutlinevecError, match="is in use"):
            background.up(workspace, *ports)
    assert not any(service.process() for service in kept)


def test_only_the_owner_can_read_the_password_and_a_users_own_file_never_gets_it(workspace):
    logins.write_logins(workspace, "http://127.0.0.1:1")
    secret, files = logins.password(workspace), filter(Path.is_file, workspace.root.rglob("*"))
    modes = [path.stat().st_mode & 0o777 for path in files if secret in path.read_text()]
    assert modes == [0o600] * 3
    background.down(workspace)
    settings = workspace.root / "prefect.toml"
    assert not settings.exists()

    settings.write_text("# mine\n")
    logins.write_logins(workspace, "http://127.0.0.1:1")
    background.down(workspace)
    assert (settings.read_text(), logins.password(workspace)) == ("# mine\n", secret)


def test_ups_server_offers_reranking_and_the_catalog_once_that_is_there(tmp_path, place):
    workspace = create_workspace(tmp_path / "w", "sample", [])
    with place(workspace.root).params() as params:
        params["tagging"] = {"catalog": "c.csv"}
        params["evaluate"]["base_models"] = ["base"]
    assert background._serve_command(workspace, 1)[-1] == "--rerank"
    (catalog := workspace.root / "c.csv").write_text("id,name\nT1,Rain\n")
    assert background._serve_command(workspace, 1)[-3:] == ["--rerank", "--catalog", str(catalog)]
