"""Runs a stage in other processes: on cards of its own, under torchrun, or as a study's workers."""

import logging
import os
import re
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager

import psutil

from outlinevec.errors import OutlinevecError
from outlinevec.storage import write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.runtime.console import ERROR, WARNING
from outlinevec_flows.runtime.failures import StageCrashed
from outlinevec_flows.runtime.processes import child, has_gpu_driver, tool

log = logging.getLogger(__name__)

VISIBLE = "CUDA_VISIBLE_DEVICES"
_WORKER = "OUTLINEVEC_WORKER"  # set in a worker, which must not start more
_SECONDS_TO_END = 30
_COMPLAINT = re.compile("warning|error|exception", re.IGNORECASE)


def visible_gpus() -> list[str]:
    """By the names that `VISIBLE` takes. Counting them takes no memory on any."""
    if not has_gpu_driver():
        return []
    import torch

    count = torch.cuda.device_count()
    named = os.environ[VISIBLE].split(",") if VISIBLE in os.environ else map(str, range(count))
    return [name.strip() for name in named][:count]


def run_apart(workspace: Workspace, name: str, key: str, settings: Mapping[str, str]) -> None:
    with _started(_stage(workspace, name, key), settings) as process:
        _follow(process, workspace, f"{name}@{key}")


def torchrun(workspace: Workspace, processes: int, name: str, key: str) -> None:
    """On this host, over loopback."""
    if 0 < (gpus := len(visible_gpus())) < processes:
        raise OutlinevecError(f"train.{key}.processes is above this host's {gpus} GPUs; lower it")
    with _torchrun(processes, _stage(workspace, name, key)) as process:
        _follow(process, workspace, f"torchrun-{key}")


@contextmanager
def fellow_workers(workspace: Workspace, workers: int, name: str, key: str) -> Iterator[None]:
    """Run the stage in `workers` − 1 more processes meanwhile, spread over the GPUs."""
    if workers == 1 or _WORKER in os.environ:
        yield
        return
    import torch

    threads, gpus = _threads(workers), visible_gpus() or [""]
    shared = {**os.environ, _WORKER: "1", "OMP_NUM_THREADS": str(threads)}
    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(threads)
        started = [
            stack.enter_context(
                child(_stage(workspace, name, key), env={**shared, VISIBLE: gpus[n % len(gpus)]})
            )
            for n in range(1, workers)
        ]
        yield
        psutil.wait_procs(started, _SECONDS_TO_END)
        if any(worker.returncode for worker in started):
            log.warning("a worker stopped early; the others ran its trials")


def _stage(workspace: Workspace, *words: str) -> list[str]:
    return tool("outlinevec_flows", "-C", str(workspace.root), "stage", *words)


def _threads(processes: int) -> int:
    import torch

    return max(1, torch.get_num_threads() // processes)


def _started(
    command: list[str], settings: Mapping[str, str]
) -> AbstractContextManager[psutil.Popen]:
    environment = {**os.environ, **settings}
    return child(command, env=environment, stderr=subprocess.PIPE, text=True, errors="replace")


def _follow(process: psutil.Popen, workspace: Workspace, name: str) -> None:
    """Pass on the progress and the one-line error of our own command."""
    lines, ending = [], False
    for line in map(str.rstrip, process.stderr):
        lines.append(line)
        ending = ending or line.startswith((ERROR, "Traceback", "[rank"))
        if not ending:
            level = logging.WARNING if _COMPLAINT.search(line) else logging.INFO
            log.log(level, "%s", line.removeprefix(WARNING))
    if process.wait():
        if cause := next((line for line in lines if line.startswith(ERROR)), None):
            raise OutlinevecError(cause.removeprefix(ERROR))
        write_text(output := workspace.state / "logs" / f"{name}.log", "\n".join([*lines, ""]))
        raise StageCrashed(f"a process of {name} stopped; see {output}, and run again")


@contextmanager
def _torchrun(processes: int, command: list[str]) -> Iterator[psutil.Popen]:
    """The processes meet through files, since torch's TCP store listens on every interface."""
    from outlinevec.training.processes import RENDEZVOUS

    loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
    with tempfile.TemporaryDirectory() as private:
        settings = {
            **dict.fromkeys(("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"), loopback),
            "OMP_NUM_THREADS": str(_threads(processes)),
            "TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1",
            RENDEZVOUS: f"file://{private}/group",
        }
        options = (
            *(f"--nproc-per-node={processes}", "--local-addr=127.0.0.1", "--rdzv-backend=c10d"),
            *(f"--rdzv-endpoint={private}/agent", "--rdzv-conf=store_type=file", "--no-python"),
        )
        with _started(tool("torch.distributed.run", *options, *command), settings) as process:
            yield process
