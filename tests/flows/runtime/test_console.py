import os
import pty
import subprocess
import sys

SCRIPT = """
import logging
from outlinevec.progress import Progress, report
from outlinevec_flows.runtime.console import end_progress, show_progress
show_progress()
log = logging.getLogger("outlinevec")
report(Progress("reading [bold]", 1, 4))
log.warning("a \\x1b[2J file")
report(Progress("reading [bold]", 2, 4))
end_progress()
"""


def test_a_pipe_gets_plain_lines():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("", "warning: a \\x1b[2J file\n")


def test_a_terminal_gets_a_bar_and_its_cursor_back():
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "100"}
    subprocess.run([sys.executable, "-c", SCRIPT], stderr=theirs, env=environment, check=True)
    os.write(theirs, b"END")
    shown = b""
    while not shown.endswith(b"END"):
        shown += os.read(ours, 1 << 16)
    assert all(part in shown.decode() for part in ("reading [bold]", "━", "2/4", "a \\x1b[2J file"))
    assert shown.rindex(b"\x1b[?25h") > shown.rindex(b"\x1b[?25l")


def test_help_imports_nothing_heavy():
    script = "import sys, outlinevec_flows.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"torch", "numpy", "mlflow", "prefect", "dvc", "pydantic"}.isdisjoint(loaded)
