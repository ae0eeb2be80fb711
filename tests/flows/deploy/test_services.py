"""Keeping track of services. Processes that only wait stand in for the servers."""

import os
import shutil
import threading
from dataclasses import asdict

import pytest

from outlinevec.errors import OutlinevecError
from outlinevec.storage import write_json
from outlinevec.workspace import Workspace
from outlinevec_flows.deploy import services


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(tmp_path / "w")
    environment = {**os.environ, services._SERVICE_OF: str(workspace.root)}
    started = [services._start(workspace, name, "", ["sleep", "600"], environment) for name in "ab"]
    write_json(workspace.state / "services.json", list(map(asdict, started)))
    yield workspace
    for process in filter(None, (service.process() for service in started)):
        process.kill()


def test_a_service_that_stops_is_an_error_and_takes_the_others_along(workspace):
    running = services.running(workspace)
    running["b"].process().kill()
    with pytest.raises(OutlinevecError, match=r"b has stopped; see .*logs/b\.log"):
        services.supervise(workspace, running)
    services.stop_own(workspace)
    assert running["a"].process() is None


def test_down_ends_the_supervision_without_an_error(workspace):
    running = services.running(workspace)
    (stopping := threading.Thread(target=services.down, args=[workspace])).start()
    services.supervise(workspace, running)
    stopping.join()
    assert not any(service.process() for service in running.values())


@pytest.mark.parametrize("content", [b"", b'[{"name": "a", "u', b"\xff\xfe", b"[1]"])
def test_down_finds_the_services_without_their_record(workspace, content):
    running = services.running(workspace)
    (workspace.state / "services.json").write_bytes(content)
    services.down(workspace)
    assert [service.process() for service in running.values()] == [None, None]
    assert not (workspace.state / "services.json").exists()


def test_the_services_follow_a_move_and_not_a_copy(workspace, tmp_path):
    assert services.down(Workspace(shutil.copytree(workspace.root, tmp_path / "copy"))) == []
    assert services.down(Workspace(workspace.root.rename(tmp_path / "moved"))) == ["a", "b"]
