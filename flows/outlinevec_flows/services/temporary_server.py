"""The Prefect server of a single run, for when none is up."""

import atexit
import logging
import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module

import httpx
import psutil

from outlinevec.errors import OutlinevecError
from outlinevec.storage import database_damage
from outlinevec.telemetry import defaults_set
from outlinevec.workspace import Workspace
from outlinevec_flows.runtime.processes import child, stop_tree
from outlinevec_flows.runtime.watchdog import children_watched
from outlinevec_flows.services.prefect_server import PASSWORD, new_password, server_command

log = logging.getLogger(__name__)

_OWNER = "OUTLINEVEC_OWNER"
_PATIENCE = 600


@contextmanager
def temporary_server(workspace: Workspace) -> Iterator[None]:
    """It starts while the block runs, answers when that ends, and stops with this process.

    Prefect must not have been imported, since it reads the server's address then.
    """
    stop_orphans(workspace)
    set_aside_if_damaged(workspace)
    os.environ[PASSWORD] = new_password()
    own = {_OWNER: str(os.getpid()), "PREFECT__SERVER_EPHEMERAL": "1"}  # no UI, and no scheduler
    (written := workspace.state / "logs/temporary-prefect.log").parent.mkdir(exist_ok=True)
    atexit.register((running := ExitStack()).close)  # after Prefect has sent its last logs
    running.enter_context(children_watched())
    # The port is ours from now on, and a request waits in its queue until the server is ready.
    with socket.create_server(("127.0.0.1", 0)) as port, written.open("wb") as output:
        port.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        api = f"http://127.0.0.1:{port.getsockname()[1]}/api"
        options = {"pass_fds": [port.fileno()], "stdout": output, "stderr": output}
        # In a group of its own it is deaf to Ctrl-C, and can be told that the run has ended.
        server = child(server_command(port), env=os.environ | own, process_group=0, **options)
        running.enter_context(server)
    with defaults_set({"PREFECT_API_URL": api}):  # which is not for other processes
        import_module("prefect.context")
    yield
    try:
        httpx.get(f"{api}/health", timeout=_PATIENCE, trust_env=False).raise_for_status()
    except httpx.HTTPError as error:
        late = isinstance(error, httpx.TimeoutException)
        raise OutlinevecError(
            f"Prefect's server {f'did not answer in {_PATIENCE} s' if late else 'stopped'} as it "
            f"started; see {written}, and run again"
        ) from error


def set_aside_if_damaged(workspace: Workspace) -> None:
    """Prefect's database holds only the history of runs, and no server starts on a damaged one."""
    home, aside = workspace.state / "prefect", workspace.state / "backups/prefect.damaged.db"
    if not (database := home / "prefect.db").exists() or not (damage := database_damage(database)):
        return
    aside.parent.mkdir(exist_ok=True)
    # The memo says what was registered in that database.
    for stale in (*home.glob("prefect.db-*"), home / "memo_store.toml"):
        stale.unlink(missing_ok=True)
    database.replace(aside)
    log.warning(
        "%s is damaged (%.200s); it is now %s, and a new one is made", database, damage, aside
    )


def stop_orphans(workspace: Workspace) -> None:
    """For a server whose run was killed with its watchdog, or was an earlier release's."""
    for process in psutil.process_iter(["cmdline"]):
        if any(word.endswith("server:create_app") for word in process.info["cmdline"] or ()):
            with suppress(psutil.Error):  # it has ended, or is another user's
                settings = process.environ()
                ours = settings.get("PREFECT_HOME") == str(workspace.state / "prefect")
                if ours and settings.get(_OWNER, str(process.ppid())) != str(process.ppid()):
                    stop_tree(process)
