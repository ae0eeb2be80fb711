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


# By default glibc returns each large tensor's pages to the kernel, and faults them in again.
_KEEP_MEMORY = dict.fromkeys(("MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"), str(256 << 20))


def child_environment() -> dict[str, str]:
    path = f"{SCRIPTS}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    return {**_KEEP_MEMORY, **os.environ, "PATH": path}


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
