"""The run lock beside the real `dvc` command, with stages that only wait."""

import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import pytest
import yaml
from tests.flows.runtime.test_watchdog import survivors

from outlinevec.workspace import Workspace
from outlinevec_flows.execution import runner
from outlinevec_flows.runtime.processes import stop_tree, tool
from outlinevec_flows.runtime.run_lock import Busy, is_whole_lock, only_run

# `outlinevec stage` itself, with a stage that works until a file appears.
STAGE = """
import sys, time
from pathlib import Path
from outlinevec_flows import cli
from outlinevec_flows.execution import runner

def work(*given):
    Path(f"{sys.argv[2]}.began").touch()
    while not Path(f"{sys.argv[2]}.go").exists():
        time.sleep(0.05)
    Path("out").write_text("made")

runner.call_stage = work
cli.main()
"""
OURS = f"{sys.executable} stage.py stage"
STAGES = {
    "first": {"cmd": f"{OURS} first", "outs": [{"out": {"persist": True}}], "always_changed": True},
    "mine": {
        "cmd": "touch mine.began; until [ -e mine.go ]; do sleep 0.1; done; echo > own",
        "deps": ["out"],
        "outs": [{"own": {"cache": False}}],
    },
    "last": {"cmd": f"{OURS} last", "deps": ["own"]},
}


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / ".dvc").mkdir()
    (tmp_path / ".dvc/config").write_text("[core]\nno_scm = true\ncheck_update = false\n")
    (tmp_path / "params.yaml").write_text("{}")
    (tmp_path / "stage.py").write_text(STAGE)
    (tmp_path / "dvc.yaml").write_text(yaml.safe_dump({"stages": STAGES}, sort_keys=False))
    return Workspace(tmp_path)


@contextmanager
def repro(workspace, *words):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with psutil.Popen(tool("dvc", "repro", *words), cwd=workspace.root, **options) as dvc:
        try:
            yield dvc
        finally:
            stop_tree(dvc)


def wait_until_begun(workspace, stage, running):
    while not (workspace.root / f"{stage}.began").exists():
        assert running()
        time.sleep(0.05)


@pytest.mark.slow
def test_dvc_repro_holds_the_lock_to_its_end_and_a_stage_needs_no_outputs(workspace):
    with repro(workspace, "last") as dvc:
        for stage in STAGES:
            wait_until_begun(workspace, stage, lambda: dvc.poll() is None)
            with pytest.raises(Busy), only_run(workspace):
                pass
            (workspace.root / f"{stage}.go").touch()
        said = dvc.stdout.read()
        assert dvc.wait() == 0, said
    with only_run(workspace):
        assert list(yaml.safe_load((workspace.root / "dvc.lock").read_text())["stages"]) == [
            *STAGES
        ]


@pytest.mark.slow
def test_a_killed_dvc_leaves_neither_its_lock_nor_its_stage(workspace):
    with repro(workspace, "--single-item", "first") as dvc:
        wait_until_begun(workspace, "first", lambda: dvc.poll() is None)
        family = dvc.children(recursive=True)
        dvc.kill()
        assert survivors(family) == []
    with only_run(workspace):
        assert not (workspace.root / ".dvc/tmp/rwlock").exists()


@pytest.mark.slow
def test_dvc_repro_is_told_to_wait_for_a_flow_whose_own_stage_goes_on(workspace, monkeypatch):
    def work(*given):
        with repro(workspace) as dvc:
            told.append(dvc.stdout.read())
            assert dvc.wait() != 0
        (workspace.root / "out").write_text("made")

    told = []
    monkeypatch.setattr(runner, "call_stage", work)
    monkeypatch.setattr(runner._Run, "_words", lambda run, name: [name])
    with only_run(workspace):
        runner.run_stages(workspace, ["first"])
    [said] = told
    assert f"error: another run is using {workspace.root}; wait for it" in said
    assert "remove" not in said
    assert (workspace.root / "out").read_text() == "made"


@pytest.mark.slow
def test_a_stage_whose_command_was_altered_passes_the_lock_of_its_flow(workspace):
    (workspace.root / "first.go").touch()
    with only_run(workspace):
        runner.run_stages(workspace, ["first"])
    assert (workspace.root / "out").read_text() == "made"


INGEST = """\
schema: '2.0'
stages:
  ingest:
    cmd: outlinevec stage ingest
    outs:
    - path: data/raw
      hash: md5
      md5: 0a1b.dir
      size: 12
"""


@pytest.mark.parametrize(
    "stage",
    [
        "mine: {cmd: date}",
        "no: {cmd: [date, ls], params: {params.yaml: {sign: '='}}}",
        "notify@static: {cmd: date, deps: [{path: models/static, md5: 0a1b.dir}]}",
        "mine: {cmd: date, outs: [{path: 's3://bucket/file', etag: 0a1b}]}",
        "mine: {cmd: date, outs: [{path: folder, files: [{relpath: a, md5: 0a1b, size: 1}]}]}",
    ],
)
def test_a_users_own_stage_leaves_the_lock_file_whole(stage):
    assert is_whole_lock(f"{INGEST}  {stage}\n".encode())


def test_a_lock_file_that_breaks_off_before_a_hash_is_not_whole():
    whole = [end for end in range(len(INGEST) + 1) if is_whole_lock(INGEST[:end].encode())]
    assert whole == [INGEST.index("      size"), len(INGEST)]
    assert not any(map(is_whole_lock, [b"\0" * 9, b"\xff\n", b"[1]\n"]))
