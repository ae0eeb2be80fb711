"""The Prefect server, the deployments, the MLflow UI and `serve`, in the background."""

import logging
import os
import socket
import subprocess
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path

import httpx
import psutil
from pydantic import TypeAdapter, ValidationError

from outlinevec.errors import OutlinevecError, message_of
from outlinevec.storage import write_json
from outlinevec.workspace import Workspace
from outlinevec_flows.runtime.processes import child_environment, is_alive, stop_tree, tool
from outlinevec_flows.runtime.watchdog import stop_marked
from outlinevec_flows.services import logins, timetable
from outlinevec_flows.services.prefect_server import PASSWORD, server_command
from outlinevec_flows.services.temporary_server import set_aside_if_damaged, stop_orphans

log = logging.getLogger(__name__)

HOST = "127.0.0.1"
_SERVE_PORT = 8000
_PATIENCE = 240
_SERVICE_OF = "OUTLINEVEC_SERVICE_OF"  # finds a service that has lost its parent or its record


@dataclass(frozen=True)
class Service:
    name: str
    url: str
    pid: int
    # Either tells the process from a later one with the same pid. `started` moves when the clock
    # is set, and `identity`, psutil's hash of the process, may differ in another Python.
    started: float
    identity: int | None = None
    release: str | None = None

    def process(self) -> psutil.Process | None:
        try:
            found = psutil.Process(self.pid)
            same = hash(found) == self.identity or abs(found.create_time() - self.started) < 2
            return found if same and is_alive(found) else None
        except psutil.NoSuchProcess:
            return None

    def serves(self, workspace: Workspace) -> bool:
        """A copy of a workspace has the record of the original's services."""
        try:
            return (process := self.process()) is not None and workspace.root.samefile(
                process.cwd()
            )
        except psutil.AccessDenied:  # another user's
            return True
        except (psutil.NoSuchProcess, FileNotFoundError):
            return False


def _record(workspace: Workspace) -> Path:
    return workspace.state / "services.json"


def _recorded(workspace: Workspace) -> list[Service]:
    try:
        return TypeAdapter(list[Service]).validate_json(_record(workspace).read_bytes())
    except FileNotFoundError:
        return []
    except ValidationError:
        log.warning("%s is damaged; `outlinevec up` or `down` clears it", _record(workspace))
        return []


def running(workspace: Workspace) -> dict[str, Service]:
    return {one.name: one for one in _recorded(workspace) if one.serves(workspace)}


def mlflow_ui(workspace: Workspace) -> str | None:
    own = running(workspace).get("mlflow")
    return own.url if own else workspace.mlflow_server


def prefect_settings(workspace: Workspace) -> dict[str, str]:
    """Prefect's state stays in the workspace."""
    server = running(workspace).get("prefect")
    home = workspace.state / "prefect"
    home.mkdir(parents=True, exist_ok=True)
    if server is None:
        logins.remove_logins(workspace)
    elif server.release != version("outlinevec"):
        log.warning("an earlier release started the services; `outlinevec up` replaces them")
    return {
        "PREFECT_HOME": str(home),
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),
        "PREFECT_RUNNER_POLL_FREQUENCY": "2",
        **(_login(workspace, server.url) if server else {}),
    }


def _login(workspace: Workspace, server: str) -> dict[str, str]:
    return {"PREFECT_API_URL": f"{server}/api", PASSWORD: logins.password(workspace)}


def up(
    workspace: Workspace, prefect_port: int, mlflow_port: int, serve_port: int | None
) -> dict[str, Service]:
    """Return when all answer. If one cannot start, none is left running."""
    from outlinevec.registry.store import open_store

    own_mlflow = workspace.mlflow_server is None
    services = running(workspace)
    if [one.release for one in services.values()] == [version("outlinevec")] * (3 + own_mlflow):
        timetable.note_scheduled(workspace)
        logins.write_logins(workspace, services["prefect"].url)
        return services
    down(workspace)
    set_aside_if_damaged(workspace)
    _require_free(prefect_port, "--prefect-port")
    if own_mlflow:
        _require_free(mlflow_port, "--mlflow-port")
    if serve_port is None:
        usual = _SERVE_PORT not in (prefect_port, mlflow_port) and free_port(_SERVE_PORT)
        serve_port = usual or free_port(0) or _SERVE_PORT
    _require_free(serve_port, "--serve-port")
    ports = prefect_port, mlflow_port, serve_port
    prefect, mlflow, server = (f"http://{HOST}:{port}" for port in ports)
    api, login = f"{prefect}/api", _login(workspace, prefect)
    environment = {
        **child_environment(),
        **prefect_settings(workspace),
        _SERVICE_OF: str(workspace.root),
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # a dozen processes that nothing here uses
        # Here, since a command line would show a password.
        "MLFLOW_BACKEND_STORE_URI": open_store(workspace).uri,
    }
    services = {}

    def start(name: str, url: str, command: list[str], **settings: str) -> None:
        services[name] = _start(workspace, name, url, command, environment | settings)
        write_json(_record(workspace), [asdict(service) for service in services.values()])

    try:
        start("prefect", prefect, server_command(prefect_port), **login)
        if own_mlflow:
            address = ("--host", HOST, "--port", str(mlflow_port))
            start("mlflow", mlflow, tool("mlflow", "server", "--workers=1", *address))
        start("server", server, _serve_command(workspace, serve_port))
        _await(workspace, services["prefect"], f"{api}/health")
        start("deployment", prefect, tool("outlinevec_flows", "run-deployments"), **login)
        _await(workspace, services["server"], f"{server}/health")
        if own_mlflow:
            _await(workspace, services["mlflow"], f"{mlflow}/health")
        deployment = f"{api}/deployments/name/retrain/retrain"
        _await(workspace, services["deployment"], deployment, _is_ready, login[PASSWORD])
    except BaseException:
        down(workspace)
        raise
    timetable.note_scheduled(workspace)
    logins.write_logins(workspace, prefect)
    return services


def _serve_command(workspace: Workspace, port: int) -> list[str]:
    """With reranking, and with the workspace's catalog if that has been fetched."""
    from outlinevec_flows.config.files import check_workspace

    catalog = check_workspace(workspace).tagging.file(workspace)
    tags = ("--catalog", str(catalog)) if catalog and catalog.is_file() else ()
    return tool("outlinevec_flows", "serve", "--port", str(port), "--rerank", *tags)


def down(workspace: Workspace) -> list[str]:
    """Stop what `up` started, the deployment before its server, and return their names."""
    services = running(workspace)
    _record(workspace).unlink(missing_ok=True)  # first, so that `supervise` knows it is meant
    for service in reversed(services.values()):
        if process := service.process():
            stop_tree(process)
    stop_marked(_SERVICE_OF, str(workspace.root))
    stop_orphans(workspace)
    logins.remove_logins(workspace)
    return list(services)


def supervise(workspace: Workspace, services: dict[str, Service]) -> None:
    """Return once `down` has been run. Raises if a service stops without it."""
    while not (stopped := [name for name, one in services.items() if not one.process()]):
        time.sleep(1)
    if _recorded(workspace) == list(services.values()):
        raise OutlinevecError(f"{stopped[0]} has stopped; see {_log(workspace, stopped[0])}")


def stop_own(workspace: Workspace) -> None:
    """Like `down`, unless a later `up` has taken over."""
    processes = filter(None, (one.process() for one in _recorded(workspace)))
    if all(process.ppid() == os.getpid() for process in processes) and _record(workspace).exists():
        down(workspace)


def free_port(port: int) -> int | None:
    """`port` if nothing listens on it. For 0, the system chooses one."""
    try:
        with socket.create_server((HOST, port)) as probe:
            return int(probe.getsockname()[1])
    except OSError:
        return None


def _require_free(port: int, option: str) -> None:
    if not free_port(port):
        raise OutlinevecError(
            f"port {port} is in use; stop what holds it, or choose another with {option}"
        )


def _log(workspace: Workspace, name: str) -> Path:
    return workspace.state / "logs" / f"{name}.log"


def _start(
    workspace: Workspace, name: str, url: str, command: list[str], environment: dict[str, str]
) -> Service:
    _log(workspace, name).parent.mkdir(parents=True, exist_ok=True)
    if _log(workspace, name).exists():  # it says why a supervised service stopped
        _log(workspace, name).replace(_log(workspace, f"{name}.earlier"))
    with _log(workspace, name).open("wb") as output:
        process = psutil.Popen(
            command,
            cwd=workspace.root,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    return Service(
        name, url, process.pid, process.create_time(), hash(process), version("outlinevec")
    )


def _is_ready(deployment: httpx.Response) -> bool:
    return bool(deployment.json()["status"] == "READY")


def _await(
    workspace: Workspace,
    service: Service,
    url: str,
    ready: Callable[[httpx.Response], bool] = lambda response: True,
    password: str = "",
) -> None:
    user, _, secret = password.partition(":")
    deadline = time.monotonic() + _PATIENCE
    cause = "it did not answer"
    while service.process() and time.monotonic() < deadline:
        try:
            response = httpx.get(
                url, auth=(user, secret) if password else None, timeout=5, trust_env=False
            )
            if response.is_success and ready(response):
                return
        except httpx.TransportError as error:
            cause = message_of(error)
        time.sleep(0.5)
    raise OutlinevecError(
        f"{service.name} did not start ({cause}); see {_log(workspace, service.name)}"
    )
