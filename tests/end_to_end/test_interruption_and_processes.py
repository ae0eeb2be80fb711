"""Training and tuning as real processes: killed, under torchrun, and as several workers."""

import json
import shutil
import subprocess
import sys
import time
from signal import SIGINT, SIGKILL

import psutil
import pytest
import safetensors.torch
import torch
from mlflow import MlflowClient
from tests.end_to_end.in_process import InProcess
from tests.flows.runtime.test_watchdog import survivors

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(torch.cuda.is_available(), reason="CUDA is not deterministic"),
]


@pytest.fixture(scope="module")
def ready(tiny_base, prepared_folder, tmp_path_factory):
    """A workspace in which `ours` and `transformer` are next to be trained."""
    home = tmp_path_factory.mktemp("ready")
    InProcess(home).outlinevec("init", "w")
    workspace = InProcess(home / "w")
    workspace.shrink(["ours", "transformer"], tiny_base.folder)
    workspace.outlinevec("stage", "ingest")
    shutil.copytree(prepared_folder.parent, workspace.root / "data", dirs_exist_ok=True)
    (workspace.root / "reports/tuning").mkdir(parents=True)
    for key in ("ours", "transformer"):
        (workspace.root / f"reports/tuning/{key}.json").write_text("{}")
    with workspace.params() as params:
        params["models"]["ours"]["softmax_samples"] = 50
    return workspace


@pytest.fixture
def copy(ready, tmp_path):
    return InProcess(shutil.copytree(ready.root, tmp_path / "w", symlinks=True))


def runs(workspace, experiment="outlinevec"):
    uri = f"sqlite:///{workspace.root}/state/mlflow.db"
    client = MlflowClient(uri, uri)
    return client, client.search_runs([client.get_experiment_by_name(experiment).experiment_id])


def trained(workspace, key):
    log = workspace.outlinevec("stage", "train", key).stderr
    [weights] = (workspace.root / "models" / key).glob("*.safetensors")
    curve = (workspace.root / f"reports/curves/{key}.csv").read_text().split()[1:]
    losses = [float(value) for row in curve for value in row.split(",")]
    return safetensors.torch.load(weights.read_bytes()), losses, log


def test_after_kill_9_training_goes_on_in_the_same_run_to_the_same_weights(copy, tmp_path):
    with copy.params() as params:
        params["train"]["ours"].update(steps=120, checks=12, checkpoint_seconds=0)
    unbroken = InProcess(shutil.copytree(copy.root, tmp_path / "unbroken", symlinks=True))
    for check, delay in (("step 20 ", 0), ("step 50 ", 0.04)):
        command = [copy.program, "stage", "train", "ours"]
        with subprocess.Popen(command, cwd=copy.root, stderr=subprocess.PIPE, text=True) as process:
            assert any(line.startswith(check) for line in process.stderr)
            time.sleep(delay)
            process.kill()
    unfinished = (checkpoint := copy.root / "state/checkpoints/ours.safetensors").read_bytes()
    *resumed, log = trained(copy, "ours")
    assert "resuming after step" in log
    torch.testing.assert_close(resumed, trained(unbroken, "ours")[:2], atol=0, rtol=0)
    client, [run] = runs(copy)
    assert run.info.status == "FINISHED"
    history = client.get_metric_history(run.info.run_id, "dev_loss")
    checks = [point.step for point in history if point.step != 121]  # which repeats the kept one
    assert sorted(checks) == list(range(10, 121, 10))
    assert list(checkpoint.parent.iterdir()) == []

    with copy.params() as params:
        rate = params["models"]["ours"]["learning_rate"]
        params["models"]["ours"]["learning_rate"] = 0.02
    checkpoint.write_bytes(unfinished)
    assert "resuming" not in trained(copy, "ours")[2]
    with copy.params() as params:
        params["models"]["ours"]["learning_rate"] = rate
    checkpoint.write_bytes(unfinished)
    (copy.root / "data/prepared/documents.json").write_text("{}")
    assert "resuming" not in trained(copy, "ours")[2]


@pytest.mark.parametrize("signal", [SIGINT, SIGKILL])
def test_a_training_in_a_process_of_its_own_ends_with_its_flow(copy, signal):
    with copy.params() as params:
        params["train"]["ours"].update(steps=10**6, checks=10**5)
    script = """if True:
        import signal
        from outlinevec.workspace import Workspace
        from outlinevec_flows.execution import cards, runner
        from outlinevec_flows.runtime.console import show_progress
        signal.signal(signal.SIGINT, signal.default_int_handler)
        cards.visible_gpus = lambda: ["0"]
        show_progress()
        runner.run_stages(Workspace.at("."), ["train@ours"])
    """
    command = [sys.executable, "-c", script]
    with psutil.Popen(command, cwd=copy.root, stderr=subprocess.PIPE, text=True) as flow:
        assert any(line.startswith("step 10 ") for line in flow.stderr)
        children = flow.children(recursive=True)
        assert any("train" in child.cmdline() for child in children)
        flow.send_signal(signal)
        assert survivors([flow, *children]) == []


@pytest.mark.parametrize("key", ["ours", "transformer"])
def test_two_processes_match_one_on_the_same_global_batch(copy, key):
    with copy.params() as params:
        params["models"]["ours"].update(dropout=0, batch_size=33)
    alone = trained(copy, key)
    with copy.params() as params:
        params["train"][key]["processes"] = 2
    *together, log = trained(copy, key)
    assert log.count("step 6 of 6") == 1
    assert together[1] == pytest.approx(alone[1], abs=1e-4)
    torch.testing.assert_close(together[0], alone[0], atol=1e-3, rtol=0)


def test_two_workers_share_one_study(copy):
    with copy.params() as params:
        params["tune"]["ours"].update(trials=5, workers=2)
    log = copy.shell(copy.program, "stage", "tune", "ours").stderr
    assert log.count("best: ") == 2
    _, found = runs(copy, "outlinevec-tuning")
    names = sorted(run.info.run_name for run in found)
    study = names[-1].removeprefix("tune ")
    assert study.startswith("ours-")
    assert names[:-1] == [f"{study} trial {number}" for number in range(5)]
    assert "learning_rate" in json.loads((copy.root / "reports/tuning/ours.json").read_text())
