"""Who can use the Prefect server: that of `up`, and a run's temporary one."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import pytest
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.schedules import CronSchedule
from tests.servers import answers, free_ports, listed_by_prefect, started
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from outlinevec.errors import OutlinevecError
from outlinevec.workspace import Workspace
from outlinevec_flows.services import background, logins
from outlinevec_flows.services.prefect_server import PASSWORD, create_app, server_command

pytestmark = pytest.mark.slow

TEMPORARY = """if True:
    import os, pathlib
    from outlinevec.workspace import Workspace
    from outlinevec_flows.services.temporary_server import temporary_server
    with temporary_server(Workspace(pathlib.Path.cwd())):
        pass
    from prefect import get_client
    with get_client(sync_client=True) as client:
        client.create_flow_from_name("mine")
        print(client.api_url.port, os.environ["PREFECT_API_AUTH_STRING"], flush=True)
    input()
"""


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("closed"))


@contextmanager
def temporary_server(workspace):
    with subprocess.Popen(
        [sys.executable, "-c", TEMPORARY],
        cwd=workspace.root,
        env=os.environ | background.prefect_settings(workspace),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as run:
        yield run.stdout.readline().split()
        run.communicate("\n")


def assert_closed(port, password):
    api, login = f"http://127.0.0.1:{port}/api", tuple(password.split(":"))
    with httpx.Client(base_url=api, auth=login, timeout=60, trust_env=False) as client:
        token = client.get("/csrf-token", params={"client": "a"}).json()["token"]
        csrf = {"Prefect-Csrf-Token": token, "Prefect-Csrf-Client": "a"}

        def status(headers, **options):
            return client.post("/flows/filter", headers=headers, **options).status_code

        assert status(csrf) == 200
        assert status(csrf | {"Host": "localhost:9", "Origin": "http://localhost:9"}) == 200
        assert (status(csrf, auth=None), status(csrf, auth=("a", "b"))) == (401, 401)
        assert status({}) == 403
        for origin in ("https://site.test", "null", "http://127.0.0.1:9"):
            assert status(csrf | {"Origin": origin}) == 403
        for host in (f"site.test:{port}", "localhost.site.test"):
            assert status(csrf | {"Host": host, "Origin": f"http://{host}"}) == 403

    events = f"ws://127.0.0.1:{port}/api/events/in"
    with pytest.raises(InvalidStatus, match="403"):
        connect(events, subprotocols=["prefect"], origin="https://site.test", proxy=None)
    with connect(events, subprotocols=["prefect"], proxy=None) as socket:
        socket.send('{"type": "auth", "token": "a:b"}')
        with pytest.raises(ConnectionClosed, match="Invalid token"):
            socket.recv()


def test_the_temporary_server_answers_only_its_run(workspace):
    with temporary_server(workspace) as (port, password):
        assert_closed(port, password)


@pytest.mark.parametrize(
    ("script", "cause"), [("exit 3", "stopped"), ("sleep 600", "did not answer in 0.5 s")]
)
def test_a_temporary_server_that_does_not_come_up_is_one_line(tmp_path, script, cause):
    stand_in = f"""if True:
    from outlinevec_flows.services import temporary_server as module
    module.server_command, module._PATIENCE = lambda port: ["sh", "-c", "{script}"], 0.5
    module.import_module = str
    """
    (tmp_path / "state").mkdir()
    command = [sys.executable, "-c", f"{stand_in}\n{TEMPORARY}"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert f"OutlinevecError: Prefect's server {cause}" in done.stderr.splitlines()[-1]


@pytest.fixture(scope="module")
def port(workspace):
    [port] = free_ports(1)
    server = f"http://127.0.0.1:{port}"
    settings = background.prefect_settings(workspace) | background._login(workspace, server)
    with started(
        server_command(port),
        workspace.root / "log",
        lambda: answers(f"{server}/api/health"),
        patience=2,
        env=os.environ | settings,
    ):
        logins.write_logins(workspace, server)
        yield port


def test_the_server_of_up_answers_only_its_owner(workspace, port):
    assert_closed(port, logins.password(workspace))


def test_the_server_of_up_schedules_runs(workspace, port):
    hourly = DeploymentScheduleCreate(schedule=CronSchedule(cron="0 * * * *"))
    api, deadline = f"http://127.0.0.1:{port}/api", time.monotonic() + 300
    with SyncPrefectClient(api, auth_string=logins.password(workspace)) as client:
        client.create_deployment(client.create_flow_from_name("mine"), "a", schedules=[hourly])
    while not (runs := listed_by_prefect(workspace.root, "flow_runs")):
        assert time.monotonic() < deadline
        time.sleep(0.5)
    assert runs[0]["auto_scheduled"]


def test_the_page_that_up_names_signs_a_browser_in(workspace, port, page):
    page.route(lambda url: not url.startswith(("file:", "http://127.0.0.1")), lambda r: r.abort())
    with page.expect_response(lambda r: r.request.method == "POST", timeout=120_000) as asked:
        page.goto(logins.sign_in_page(workspace).as_uri(), wait_until="commit")
    assert asked.value.url.startswith(f"http://127.0.0.1:{port}/api/")
    assert asked.value.ok
    assert "#" not in page.url


def test_no_server_starts_without_a_password(monkeypatch):
    monkeypatch.setenv(PASSWORD, "")
    with pytest.raises(OutlinevecError, match=f"{PASSWORD} is not set"):
        create_app()
