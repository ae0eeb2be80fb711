"""Starts the other tools from beside the running interpreter, and stops what was started."""

import ctypes
import os
import platform
import sys
import sysconfig
import threading
from contextlib import suppress
from pathlib import Path

import psutil

from outlinevec_flows.runtime.console import UNDER_FLOW

SCRIPTS = Path(sysconfig.get_path("scripts"))
_GPU_DRIVERS = ("/dev/nvidiactl", "/dev/dxg", "/dev/kfd")  # NVIDIA's, WSL's and AMD's


def tool(module: str, *arguments: str) -> list[str]:
    # -P keeps a workspace's own files from being imported in place of a library.
    return [sys.executable, "-P", "-m", module, *arguments]


def child_environment() -> dict[str, str]:
    return {**os.environ, "PATH": f"{SCRIPTS}{os.pathsep}{os.environ.get('PATH', os.defpath)}"}


def has_gpu_driver() -> bool:
    return any(Path(driver).exists() for driver in _GPU_DRIVERS)


def keep_freed_memory() -> None:
    """By default glibc hands a large tensor's pages to the kernel, and faults them in again."""
    if platform.libc_ver()[0] == "glibc":
        for option in (-1, -3):  # M_TRIM_THRESHOLD, M_MMAP_THRESHOLD
            ctypes.CDLL(None).mallopt(option, 256 << 20)


def end_with_the_flow() -> None:
    """A stage that outlived a killed flow would block the next run. Its stdin then closes."""

    def watch() -> None:
        os.read(0, 1)
        os._exit(1)

    if UNDER_FLOW in os.environ:
        threading.Thread(target=watch, daemon=True).start()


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
