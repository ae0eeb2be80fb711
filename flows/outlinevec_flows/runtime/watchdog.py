"""Ends a process's descendants when it dies, also of `kill -9`.

They are known by a variable that they inherit, since an orphan has no parent to be found by. The
watchdog is a shell that waits on a pipe, and it starts Python only if the pipe closes unannounced.
"""

import os
import subprocess
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from outlinevec.telemetry import defaults_set
from outlinevec_flows.runtime.processes import stop_all, tool

_PATIENCE = 3


@contextmanager
def children_watched() -> Iterator[None]:
    """For those that are started within it, and for as long as it lasts."""
    mark = f"OUTLINEVEC_OWNER_{uuid.uuid4().hex}"
    with (
        subprocess.Popen(
            ["/bin/sh", "-c", 'read -r dismissed || exec "$@"', "watchdog", *tool(__name__, mark)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
        ) as watchdog,
        defaults_set({mark: "1"}),
    ):
        try:
            yield
        finally:
            watchdog.communicate(b"\n")


def stop_marked(name: str, value: str, patience: float = _PATIENCE) -> None:
    """Again until none is left, since one may start another before it ends."""
    seen = {psutil.Process()}
    while found := set(marked(name, value)) - seen:
        stop_all(list(found), patience)
        seen |= found


def marked(name: str, value: str) -> Iterator[psutil.Process]:
    for process in psutil.process_iter():
        with suppress(psutil.Error):  # it has ended, or is another user's
            if process.uids().real == os.getuid() and process.environ().get(name) == value:
                yield process


if __name__ == "__main__":
    stop_marked(sys.argv[1], "1")
