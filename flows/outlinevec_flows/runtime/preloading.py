"""Imports the heavy libraries once for all the stages of a flow, which would each spend seconds.

DVC still starts `outlinevec stage`. That process hands its arguments, environment and streams to a
fork of the server here, and waits. Either one ends when the other does. Where there is no server,
or it is not ready yet, the stage runs in its own process, with the same result.
"""

import gc
import json
import os
import signal
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

from outlinevec_flows.runtime.processes import has_gpu_driver, tool

SOCKET = "OUTLINEVEC_PRELOADED"

_LIBRARIES = (
    *("torch", "mlflow.pyfunc", "mlflow.store.tracking.sqlalchemy_store", "optuna"),
    *("sentence_transformers", "great_expectations", "gensim.models", "datasketch"),
)
_COMMAND = "outlinevec_flows.cli:main"


@contextmanager
def preloaded() -> Iterator[dict[str, str]]:
    """Yield the environment variables with which a stage finds the server."""
    # Neither macOS's libraries nor a GPU's driver can be relied on after a fork.
    if SOCKET in os.environ or sys.platform != "linux" or has_gpu_driver():
        yield {}
        return
    with tempfile.TemporaryDirectory() as private:
        path = f"{private}/socket"
        # Its stdin closes when this process ends, however that comes about.
        with subprocess.Popen(tool(__name__, path), stdin=subprocess.PIPE, process_group=0):
            yield {SOCKET: path}


def hand_over() -> None:
    """Have a fork run this command, and exit with its status. Returns if there is no server."""
    if not (path := os.environ.pop(SOCKET, None)):
        return
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(path)
        except OSError:
            return
        socket.send_fds(connection, [b"\n"], [0, 1, 2])
        request = sys.argv, sys.path, os.getcwd(), dict(os.environ)  # noqa: PTH109
        connection.sendall(json.dumps(request).encode() + b"\n")
        status = connection.recv(1)
    sys.exit(status[0] if status else "the stage's process was killed")


class _Fork(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        from threadpoolctl import threadpool_limits

        os.setsid()
        for own, given in enumerate(socket.recv_fds(self.connection, 1, 3)[1]):
            os.dup2(given, own)
            os.close(given)
        sys.argv[:], sys.path[:], folder, environment = json.loads(self.rfile.readline())
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        if (threads := environment.get("OMP_NUM_THREADS", "")).isdigit():
            import_module("torch").set_num_threads(int(threads))
            threadpool_limits(int(threads))
        # The caller's own copy of outlinevec runs the stage, whichever the server has.
        for name in [name for name in sys.modules if name.startswith("outlinevec")]:
            del sys.modules[name]
        threading.Thread(target=self._end_with_the_caller, daemon=True).start()
        status = _run()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0 if self.connection.send(bytes([status])) else 1)

    def _end_with_the_caller(self) -> None:
        with suppress(OSError):
            self.connection.recv(1)
        os.killpg(0, signal.SIGTERM)


def _run() -> int:
    """The exit status that the interpreter would give."""
    try:
        resolve_name(_COMMAND)()
    except SystemExit as ending:
        if not isinstance(ending.code, str):
            return ending.code or 0
        print(ending.code, file=sys.stderr)
    except Exception:  # noqa: BLE001
        traceback.print_exc()
    return 1


class _Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    block_on_close = False


def _serve(path: Path) -> None:
    def end_with_the_flow() -> None:
        os.read(0, 1)
        os._exit(0)

    threading.Thread(target=end_with_the_flow, daemon=True).start()
    gc.disable()  # which takes a fifth of the imports' time
    for name in _LIBRARIES:
        import_module(name)
    gc.freeze()
    gc.enable()
    _Server(str(path), _Fork).serve_forever()


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
