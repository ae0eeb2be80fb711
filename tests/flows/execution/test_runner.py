"""The runner beside the real DVC, with stage functions that only write a file."""

import os
import subprocess
from types import SimpleNamespace

import pytest
import yaml

from outlinevec.errors import OutlinevecError
from outlinevec.workspace import Workspace
from outlinevec_flows.execution import runner
from outlinevec_flows.execution.runner import run_stages
from outlinevec_flows.runtime.failures import StageCrashed
from outlinevec_flows.runtime.processes import tool
from outlinevec_flows.versioning.dvc_repo import DvcStages, opened
from outlinevec_flows.workspace.creation import create_workspace


def ours(name, need):
    return {"cmd": f"outlinevec stage {name}", "deps": [need], "outs": [{name: {"persist": True}}]}


@pytest.fixture
def small(tmp_path, monkeypatch):
    def declare(**stages):
        (tmp_path / "dvc.yaml").write_text(yaml.safe_dump({"stages": stages}))

    def find_stage(name):
        def run(workspace, params):
            print("a library's chatter")
            small.called.append(name)
            (workspace.root / name).write_text(small.content(name))

        return SimpleNamespace(foreach={}, run=run)

    (tmp_path / ".dvc").mkdir()
    (tmp_path / ".dvc/config").write_text("[core]\nno_scm = true\ncheck_update = false\n")
    (tmp_path / "params.yaml").write_text("{}")
    (tmp_path / "source").write_text("one")
    monkeypatch.setattr(runner, "find_stage", find_stage)
    monkeypatch.setattr(runner, "read_params", lambda workspace: None)
    small = SimpleNamespace(workspace=Workspace(tmp_path), declare=declare, called=[], content=str)
    declare(annotate=ours("annotate", "source"), validate=ours("validate", "annotate"))
    return small


def test_only_what_is_stale_runs_and_dvc_agrees(small, tmp_path, capfd):
    folder = os.getcwd()  # noqa: PTH109
    run_stages(small.workspace)
    run_stages(small.workspace)
    assert small.called == ["annotate", "validate"]
    (tmp_path / "source").write_text("two")  # of which `annotate` makes the same
    run_stages(small.workspace)
    assert small.called[2:] == ["annotate"]
    assert (os.getcwd(), capfd.readouterr().out) == (folder, "")  # noqa: PTH109
    with opened(tmp_path) as repo:
        assert repo.status() == {}


def test_a_crash_is_one_line_and_is_not_committed(small, tmp_path):
    small.content = {"annotate": "made"}.__getitem__
    with pytest.raises(StageCrashed, match=r"validate stopped \(KeyError.*validate\.log$"):
        run_stages(small.workspace)
    assert "Traceback" in (tmp_path / "state/logs/validate.log").read_text()
    small.content = str
    run_stages(small.workspace)
    assert small.called == ["annotate", "validate", "validate"]


def test_a_missing_dependency_is_named_before_the_work(small, tmp_path):
    (tmp_path / "source").unlink()
    with pytest.raises(OutlinevecError, match=r"annotate.*'source' does not exist"):
        run_stages(small.workspace)
    assert small.called == []


@pytest.mark.slow
def test_a_users_own_stage_runs_and_a_frozen_one_does_not(small, tmp_path, capfd):
    run_stages(small.workspace)
    mine = {"cmd": "echo mine; cat annotate >> copy", "deps": ["annotate"], "outs": ["copy"]}
    frozen = {**ours("annotate", "source"), "frozen": True}
    small.declare(annotate=frozen, mine=mine, validate=ours("validate", "copy"))
    (tmp_path / "source").write_text("two")
    run_stages(small.workspace)
    assert (small.called[2:], (tmp_path / "copy").read_text()) == (["validate"], "annotate")
    said = capfd.readouterr()
    assert (said.out, "mine\n" in said.err) == ("", True)
    subprocess.run(tool("dvc", "status", "--quiet"), cwd=tmp_path, check=True)

    small.declare(mine={"cmd": "false"})
    with pytest.raises(StageCrashed, match="the stage mine failed"):
        run_stages(small.workspace)


def test_every_generated_stage_is_called_as_a_function(tmp_path):
    with opened(create_workspace(tmp_path / "w", "sample", []).root) as repo:
        dvc = DvcStages(repo)
        assert [name for name in dvc.graph if not runner._OURS.fullmatch(dvc.command(name))] == []
