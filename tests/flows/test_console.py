import os
import pty
import subprocess
import sys

import pytest

from outlinevec_flows.outcomes import WEBHOOK, Outcome, notify

SCRIPT = """
import logging
from outlinevec_flows.console import end_progress, show_progress
show_progress()
log = logging.getLogger("outlinevec")
log.info("reading [bold]: 1 of 4")
log.warning("a \\x1b[2J file")
log.info("reading [bold]: 2 of 4")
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


def test_what_a_feed_said_stays_text_in_the_artifact():
    page = Outcome("skipped", "nothing", faults=["bad\n# <script>[x](y)"]).markdown()
    assert page.splitlines()[-1] == "    fault: bad\\n# <script>[x](y)"


@pytest.mark.parametrize("url", ["http://127.0.0.1:port/hush", "hush"])
def test_a_broken_webhook_is_a_warning_without_its_address(url, monkeypatch, warned):
    monkeypatch.setenv(WEBHOOK, url)
    notify(Outcome("kept", "no gain"), None)
    [warning] = warned
    assert WEBHOOK in warning
    assert "hush" not in warning


@pytest.fixture
def warned(monkeypatch):
    said = []
    monkeypatch.setattr("outlinevec_flows.outcomes.log.warning", lambda s, *a: said.append(s % a))
    return said
