import subprocess
import sys
import time

import psutil
import pytest

from outlinevec_flows.runtime.processes import is_alive
from outlinevec_flows.runtime.watchdog import children_watched


def survivors(processes):
    """Those that do not end. They are killed, so that a failing test leaves nothing behind."""
    deadline = time.monotonic() + 60
    while (alive := list(filter(is_alive, processes))) and time.monotonic() < deadline:
        time.sleep(0.05)
    for process in alive:
        process.kill()
    return alive


def test_descendants_end_after_kill_9_and_no_other_process_does():
    script = """if True:
        import subprocess
        from outlinevec_flows.runtime.watchdog import children_watched
        with children_watched():
            subprocess.run(["sh", "-c", "sleep 600 & echo started; wait"], start_new_session=True)
    """
    with children_watched(), psutil.Popen(["sleep", "600"]) as bystander:
        with psutil.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
            assert parent.stdout.readline() == b"started\n"
            family = parent.children(recursive=True)
            parent.kill()
        left, spared = survivors(family), is_alive(bystander)
        bystander.kill()
    assert (len(family), left, spared) == (3, [], True)


@pytest.mark.slow
def test_the_temporary_server_ends_with_a_run_that_is_killed_while_it_starts(team):
    command = [sys.executable, "-m", "outlinevec_flows", "-C", team.workspace.root, "run"]
    with psutil.Popen(command, stderr=subprocess.DEVNULL) as run:
        while not any("uvicorn" in child.cmdline() for child in run.children()):
            assert run.poll() is None
            time.sleep(0.1)
        family = run.children(recursive=True)
        run.kill()
    assert survivors(family) == []
