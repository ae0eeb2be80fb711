import sys

import pytest

from outlinevec_flows.runtime.launching import _torchrun

LISTENING = """if True:
    import sys, psutil, torch
    from outlinevec.training import processes
    with processes.joined():
        own = psutil.Process()
        sockets = [*own.net_connections(), *own.parent().net_connections()]
        assert processes.summed(torch.ones(1)) == 2
        sys.stderr.write("".join(f"at {one.laddr.ip}\\n" for one in sockets if not one.raddr))
"""


@pytest.mark.slow
def test_the_processes_of_one_host_listen_only_on_loopback(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with _torchrun(2, [sys.executable, "-c", LISTENING]) as process:
        said = process.stderr.read()
    assert process.returncode == 0, said
    assert {line[3:] for line in said.splitlines() if line.startswith("at ")} == {"127.0.0.1"}
