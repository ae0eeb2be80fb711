"""Runs a stage in several processes: under torchrun, or as workers of one study."""

import logging
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import psutil
import torch

from outlinevec.errors import OutlinevecError
from outlinevec.storage import write_text
from outlinevec.training.processes import RENDEZVOUS
from outlinevec.workspace import Workspace
from outlinevec_flows.runtime.console import ERROR
from outlinevec_flows.runtime.gpus import VISIBLE, visible_gpus
from outlinevec_flows.runtime.processes import stop_tree, tool

log = logging.getLogger(__name__)

_WORKER = "OUTLINEVEC_WORKER"  # set in a worker, which must not start more
_SECONDS_TO_END = 30


def _stage(workspace: Workspace, *words: str) -> list[str]:
    return tool("outlinevec_flows", "-C", str(workspace.root), "stage", *words)


def _threads(processes: int) -> int:
    return max(1, torch.get_num_threads() // processes)


def torchrun(workspace: Workspace, processes: int, name: str, key: str) -> None:
    """On this host, over loopback. Its progress and its one-line error are passed on."""
    if 0 < (gpus := torch.cuda.device_count()) < processes:
        raise OutlinevecError(f"train.{key}.processes is above this host's {gpus} GPUs; lower it")
    lines, ending = [], False
    with _torchrun(processes, _stage(workspace, name, key)) as process:
        for line in process.stderr or ():
            lines.append(line)
            ending = ending or line.startswith((ERROR, "Traceback", "[rank"))
            if not ending:
                sys.stderr.write(line)
    if process.returncode:
        if cause := next((line for line in lines if line.startswith(ERROR)), None):
            raise OutlinevecError(cause.removeprefix(ERROR).strip())
        write_text(output := workspace.state / "logs" / f"torchrun-{key}.log", "".join(lines))
        raise OutlinevecError(f"a process that trained {key} stopped; see {output}, and run again")


@contextmanager
def _torchrun(processes: int, command: list[str]) -> Iterator[subprocess.Popen[str]]:
    """The processes meet through files, since torch's TCP store listens on every interface."""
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
        with subprocess.Popen(
            tool("torch.distributed.run", *options, *command),
            env=os.environ | settings,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        ) as process:
            yield process


@contextmanager
def fellow_workers(workspace: Workspace, workers: int, name: str, key: str) -> Iterator[None]:
    """Run the stage in `workers` − 1 more processes meanwhile, spread over the GPUs."""
    if workers == 1 or _WORKER in os.environ:
        yield
        return
    threads, gpus = _threads(workers), visible_gpus() or [""]
    torch.set_num_threads(threads)
    shared = {**os.environ, _WORKER: "1", "OMP_NUM_THREADS": str(threads)}
    started = [
        psutil.Popen(
            _stage(workspace, name, key),
            env={**shared, VISIBLE: gpus[n % len(gpus)]},
        )
        for n in range(1, workers)
    ]
    try:
        yield
        psutil.wait_procs(started, _SECONDS_TO_END)
    finally:
        for worker in started:
            if worker.poll() is None:
                stop_tree(worker)
            elif worker.returncode:
                log.warning("a worker stopped early; the others ran its trials")
