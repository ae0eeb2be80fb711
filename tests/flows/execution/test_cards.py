"""Which stage runs where on a host with GPUs, with stand-ins for the driver and for the stages."""

import logging
import sys
import threading
import time
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from tests.workspaces import Place

from outlinevec.errors import OutlinevecError
from outlinevec_flows.execution import cards, runner
from outlinevec_flows.runtime import launching
from outlinevec_flows.runtime.failures import StageCrashed
from outlinevec_flows.runtime.launching import VISIBLE
from outlinevec_flows.workspace.creation import create_workspace

KEYS = ("ours", "ours-dep", "skip-thought")


@pytest.mark.parametrize(
    ("count", "visible", "together", "expected"),
    [
        (0, None, (), [None] * 3),
        (1, None, (), [("0", "8")] * 3),
        (2, None, ("ours", "skip-thought"), [("0", "4"), ("0,1", "4"), ("1", "4")]),
        (3, "5, GPU-a,2,-1", ("ours", "ours-dep"), [("5", "2"), ("GPU-a,2", "2"), ("5", "2")]),
    ],
)
def test_trainings_run_at_once_and_never_share_a_gpu(
    tmp_path, monkeypatch, count, visible, together, expected
):
    workspace = create_workspace(tmp_path / "w", "paper-structure", [])
    with Place(workspace.root).params() as params:
        params["train"]["ours-dep"]["processes"] = 2
    monkeypatch.setattr(launching, "has_gpu_driver", lambda: count > 0)
    monkeypatch.setattr("torch.cuda.device_count", lambda: count)
    monkeypatch.setattr("torch.get_num_threads", lambda: 8)
    monkeypatch.setenv(VISIBLE, visible) if visible else monkeypatch.delenv(VISIBLE, raising=False)
    given, in_use, met = {}, set(), threading.Barrier(len(together) or 1, timeout=60)

    def run_apart(workspace, name, key, settings):
        own = set(settings[VISIBLE].split(","))
        assert in_use.isdisjoint(own)
        in_use.update(own)
        given[key] = ",".join(sorted(own, reverse=count == 3)), settings["OMP_NUM_THREADS"]
        if key in together:
            met.wait()
        while (count, key) == (3, "ours-dep") and "skip-thought" not in given:
            time.sleep(0.01)
        in_use.difference_update(own)

    def call_stage(workspace, name, key=None):
        assert not in_use
        given[key] = None

    monkeypatch.setattr(cards, "run_apart", run_apart)
    monkeypatch.setattr(runner, "call_stage", call_stage)
    dvc = SimpleNamespace(
        graph={name: set() for name in (*(f"train@{key}" for key in KEYS), "baselines")},
        command=lambda name: f"outlinevec stage {name.replace('@', ' ')}",
        is_stale=bool,
        committing=nullcontext,
    )
    runner._Run(workspace, dvc, lambda work, name: work).through(None)
    assert given == {**dict(zip(KEYS, expected, strict=True)), None: None}


def test_a_stage_sees_only_its_gpus_and_its_lines_are_passed_on(tmp_path, monkeypatch, caplog):
    def run(script):
        command = [sys.executable, "-c", f"import os, sys; {script}"]
        monkeypatch.setattr(launching, "tool", lambda *_: command)
        workspace = SimpleNamespace(root=tmp_path, state=tmp_path)
        launching.run_apart(workspace, "train", "ours", {VISIBLE: "1"})

    monkeypatch.setenv(VISIBLE, "0,1")
    monkeypatch.setattr(launching, "log", logging.getLogger("passed"))
    with caplog.at_level(logging.INFO):
        run(f"os.system('(echo ${VISIBLE}; echo warning: a; echo KeyError: b) >&2')")
    said = [(record.levelname, record.message) for record in caplog.records]
    assert said == [("INFO", "1"), ("WARNING", "a"), ("WARNING", "KeyError: b")]
    with pytest.raises(OutlinevecError, match=r"^the loss is NaN$"):
        run("sys.exit('error: the loss is NaN')")
    with pytest.raises(StageCrashed, match=r"train@ours\.log"):
        run("os.kill(os.getpid(), 9)")
