"""Starts the other tools from beside the running interpreter, and stops what was started."""

import ctypes
import os
import platform
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

SCRIPTS = Path(sysconfig.get_path("scripts"))
_GPU_DRIVERS = ("/dev/nvidiactl", "/dev/dxg", "/dev/kfd")  # NVIDIA's, WSL's and AMD's
UNDER_FLOW = "OUTLINEVEC_UNDER_FLOW"  # set for a stage whose caller has the lock and has polled


def tool(module: str, *arguments: str) -> list[str]:
    # -P keeps a workspace's own files from being imported in place of a library.
    return [sys.executable, "-P", "-m", module, *arguments]


def child_environment() -> dict[str, str]:
    return {**os.environ, "PATH": f"{SCRIPTS}{os.pathsep}{os.environ.get('PATH', os.defpath)}"}


@contextmanager
def child(command: list[str], **options: Any) -> Iterator[psutil.Popen]:
    """A process that does not outlast the block."""
    with psutil.Popen(command, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                stop_tree(process)


def has_gpu_driver() -> bool:
    return any(Path(driver).exists() for driver in _GPU_DRIVERS)


def keep_freed_memory() -> None:
    """By default glibc hands a large tensor's pages to the kernel, and faults them in again."""
    if platform.libc_ver()[0] == "glibc":
        for option in (-1, -3):  # M_TRIM_THRESHOLD, M_MMAP_THRESHOLD
            ctypes.CDLL(None).mallopt(option, 256 << 20)


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def stop_tree(process: psutil.Process, patience: float = 10) -> None:
    """Ask a process and its descendants to end, and kill those that do not."""
    family = [process]
    with suppress(psutil.NoSuchProcess):
        family += process.children(recursive=True)
    stop_all(family, patience)


def stop_all(processes: list[psutil.Process], patience: float) -> None:
    for stop in (psutil.Process.terminate, psutil.Process.kill):
        for member in processes:
            with suppress(psutil.NoSuchProcess):
                stop(member)
        _, processes = psutil.wait_procs(processes, timeout=patience)
