"""The units are written and read here, and never installed."""

import os
import plistlib
import shutil
import subprocess

import pytest
from typer.testing import CliRunner

from outlinevec.errors import OutlinevecError
from outlinevec.workspace import Workspace
from outlinevec_flows import cli
from outlinevec_flows.services import units


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr(cli, "show_progress", lambda: None)
    (root := tmp_path / 'my "50%" $HOME').mkdir()
    (root / "params.yaml").touch()
    return Workspace(root)


def unit(workspace, *options):
    done = CliRunner().invoke(cli.app, ["-C", str(workspace.root), "unit", *options])
    assert done.exit_code == 0
    assert not (workspace.root.parent / "home").exists()
    return done


def test_the_systemd_unit_quotes_its_path_and_holds_no_secret(workspace, monkeypatch):
    monkeypatch.setenv("OUTLINEVEC_HEARTBEAT_URL", "http://127.0.0.1:1/hush")
    done = unit(workspace, "--for", "systemd", "--serve-port", "8123")
    [start] = [line for line in done.stdout.splitlines() if line.startswith("ExecStart=")]
    assert r'/my \"50%%\" $$HOME" "up" "--foreground"' in start
    assert start.endswith('"--serve-port=8123"')
    assert "hush" not in done.output
    assert "enable --now outlinevec-my-50-HOME-" in done.stderr


def test_systemd_accepts_the_unit(workspace, tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd is not installed")
    unit(workspace, "--for", "systemd", "--out", path := str(tmp_path / "ours.service"))
    command = ["systemd-analyze", "verify", "--man=no", "--recursive-errors=no", path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0
    assert "ours.service" not in done.stderr


def test_the_launchd_job_reads_the_settings_and_runs_the_command(workspace):
    job = plistlib.loads(unit(workspace, "--for", "launchd").stdout_bytes)
    assert (job["RunAtLoad"], job["KeepAlive"]) == (True, {"SuccessfulExit": False})
    assert job["ProcessType"] == "Interactive"
    shell, environment = job["ProgramArguments"][:4], {**os.environ, **job["EnvironmentVariables"]}
    helped = subprocess.check_output([*job["ProgramArguments"], "--help"], env=environment)
    assert b"outlinevec up" in helped
    (settings := units.settings_file(workspace)).parent.mkdir(parents=True)
    settings.write_text('OUTLINEVEC_HEARTBEAT_URL="a?b&c"\n')
    assert subprocess.check_output([*shell, "printenv", "OUTLINEVEC_HEARTBEAT_URL"]) == b"a?b&c\n"


def test_a_path_cannot_add_a_line_to_the_unit(tmp_path):
    with pytest.raises(OutlinevecError, match="rename it"):
        units.systemd_unit(Workspace(tmp_path / "w\nExecStartPre=/bin/true"), [])
