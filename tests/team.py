"""Fixtures for a team's services."""

import os
import socket
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest
from tests.servers import free_ports, started

from outlinevec_flows.runtime.processes import tool


@pytest.fixture
def silent_port():
    """A port of ours on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@dataclass
class Cluster:
    address: str
    home: Path
    scheduler: psutil.Process
    workers: list[psutil.Process]


@pytest.fixture(scope="session")
def dask_cluster(tmp_path_factory):
    """Starts a scheduler and workers, as processes that have no team settings."""

    @contextmanager
    def start(workers):
        home = tmp_path_factory.mktemp("dask")
        [port] = free_ports(1)
        address = f"tcp://127.0.0.1:{port}"
        bare = {k: v for k, v in os.environ.items() if not k.startswith(("OUTLINEVEC_", "AWS_"))}
        environment = {**bare, "PREFECT_HOME": str(home / "prefect")}
        local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        with ExitStack() as stack:

            def run(name, awaited, *words):
                log = home / f"{name}.log"
                return stack.enter_context(
                    started(
                        tool("dask", *words, *local),
                        log,
                        lambda: awaited in log.read_text(),
                        patience=1,
                        cwd=home,
                        env=environment,
                    )
                )

            scheduler = run("scheduler", "Scheduler at", "scheduler", "--port", str(port))
            worker = ("worker", address, "--nthreads", "1", "--no-nanny")
            yield Cluster(
                address, home, scheduler, [run(n, "Registered to", *worker) for n in range(workers)]
            )

    return start
