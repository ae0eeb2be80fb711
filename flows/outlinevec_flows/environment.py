"""Starts the other tools from beside the running interpreter, and stops what was started."""

import os
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

import psutil

SCRIPTS = Path(sysconfig.get_path("scripts"))


def tool(module: str, *arguments: str) -> list[str]:
    # -P keeps a workspace's own files from being imported in place of a library.
    return [sys.executable, "-P", "-m", module, *arguments]


def child_environment() -> dict[str, str]:
    return {**os.environ, "PATH": f"{SCRIPTS}{os.pathsep}{os.environ.get('PATH', os.defpath)}"}


def stop_tree(process: psutil.Process, patience: float = 10) -> None:
    """Ask a process and its descendants to end, and kill those that do not."""
    family = [process]
    with suppress(psutil.NoSuchProcess):
        family += process.children(recursive=True)
    for stop in (psutil.Process.terminate, psutil.Process.kill):
        for member in family:
            with suppress(psutil.NoSuchProcess):
                stop(member)
        _, family = psutil.wait_procs(family, timeout=patience)
