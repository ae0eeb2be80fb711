"""The Prefect server of a single run, for when none is up."""

import atexit
import logging
import os
import signal
import subprocess
from contextlib import ExitStack, suppress
from multiprocessing.pool import ThreadPool

import psutil

from outlinevec.storage import database_damage
from outlinevec.workspace import Workspace
from outlinevec_flows.runtime.processes import stop_tree
from outlinevec_flows.runtime.watchdog import children_watched
from outlinevec_flows.services.prefect_server import PASSWORD, new_password, server_command

log = logging.getLogger(__name__)

_OWNER = "OUTLINEVEC_OWNER"


def start_temporary_server(workspace: Workspace) -> None:
    """Deaf to Ctrl-C, or else the flow would wait minutes to tell it that the run has ended."""
    os.environ[PASSWORD] = new_password()  # before Prefect is imported and reads it
    from prefect.server.api.server import SubprocessASGIServer

    class Closed(SubprocessASGIServer):
        """Prefect's clients find this instance. It has no setting for the app that it runs."""

        def _run_uvicorn_command(self) -> subprocess.Popen[bytes]:
            temporary = {"PREFECT__SERVER_EPHEMERAL": "1"}  # no UI, and no scheduler
            return subprocess.Popen(server_command(self.port or 0), env=os.environ | temporary)

    def start() -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})  # a child inherits the mask
        Closed().start()

    stop_orphans(workspace)
    set_aside_if_damaged(workspace)
    os.environ[_OWNER] = str(os.getpid())
    # Prefect stops the server at exit, after the command has ended, and before this does.
    atexit.register((watch := ExitStack()).close)
    watch.enter_context(children_watched())
    with ThreadPool(1) as thread:
        thread.apply(start)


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
