"""The text of a systemd unit or a launchd job that keeps `up` running. Nothing is installed."""

import hashlib
import os
import plistlib
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from outlinevec.errors import OutlinevecError
from outlinevec.workspace import Workspace
from outlinevec_flows.runtime.processes import tool

_SECONDS_TO_RESTART, _SECONDS_TO_STOP = 30, 120


@dataclass(frozen=True)
class Unit:
    """`path` is where its manager looks for it, and `commands` start it from there."""

    text: str
    path: Path
    commands: list[str]


def unit_name(workspace: Workspace) -> str:
    """Two workspaces may have folders of the same name."""
    digest = hashlib.sha256(os.fsencode(workspace.root)).hexdigest()[:6]
    return "-".join(["outlinevec", *re.findall(r"[A-Za-z0-9]+", workspace.root.name[:40]), digest])


def settings_file(workspace: Workspace) -> Path:
    """Outside the unit, which others may read, and the workspace, which may be in git."""
    return Path.home() / ".config/outlinevec" / f"{unit_name(workspace)}.env"


def systemd_unit(workspace: Workspace, options: Sequence[str]) -> Unit:
    name = unit_name(workspace)
    program, *arguments = _command(workspace, options)
    words = [program, *(word.replace("$", "$$") for word in arguments)]
    text = f"""\
[Unit]
Description={name}: scheduled retraining, and the champion's server
StartLimitIntervalSec=0

[Service]
ExecStart={" ".join(map(_quoted, words))}
Environment={_quoted(f"PATH={_search_path()}")}
EnvironmentFile=-{str(settings_file(workspace)).replace("%", "%%")}
Restart=on-failure
RestartSec={_SECONDS_TO_RESTART}
KillMode=mixed
TimeoutStopSec={_SECONDS_TO_STOP}
OOMPolicy=continue

[Install]
WantedBy=default.target
"""
    commands = ["systemctl --user daemon-reload", f"systemctl --user enable --now {name}"]
    path = Path.home() / ".config/systemd/user" / f"{name}.service"
    return Unit(text, path, [*commands, "loginctl enable-linger"])


def launchd_job(workspace: Workspace, options: Sequence[str]) -> Unit:
    name, log = unit_name(workspace), str(workspace.state / "up.log")
    # launchd reads no file of settings itself.
    script = 'set -a; if [ -f "$0" ]; then . "$0"; fi; exec "$@"'
    shell = ["/bin/sh", "-c", script, str(settings_file(workspace))]
    job = {
        "Label": name,
        "ProgramArguments": [*shell, *_command(workspace, options)],
        "EnvironmentVariables": {"PATH": _search_path()},
        "ProcessType": "Interactive",  # launchd throttles the CPU and disk of every other type
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": _SECONDS_TO_RESTART,
        "ExitTimeOut": _SECONDS_TO_STOP,
        "StandardOutPath": log,
        "StandardErrorPath": log,
    }
    path = Path.home() / "Library/LaunchAgents" / f"{name}.plist"
    start = f"launchctl bootstrap gui/$(id -u) {shlex.quote(str(path))}"
    return Unit(plistlib.dumps(job).decode(), path, [start])


def _command(workspace: Workspace, options: Sequence[str]) -> list[str]:
    words = tool("outlinevec_flows", "-C", str(workspace.root), "up", "--foreground", *options)
    for word in (*words, _search_path()):
        if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", word):
            raise OutlinevecError(f"a unit cannot hold the characters in {word!a}; rename it")
    return words


def _search_path() -> str:
    """A service manager's own is bare, and would lack the user's git and pandoc."""
    return os.environ.get("PATH", os.defpath)


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
