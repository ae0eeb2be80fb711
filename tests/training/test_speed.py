"""The benchmark runs. What it measures is for the docs, not for a test."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from outlinevec.models.recurrent.speed.measure import paper_settings, race

TINY = ["--width", "8", "--vocabulary", "2000", "--batch", "4", "--seconds", "0"]
BARE_HOST = """
import importlib.metadata as installed, re, runpy, sys

def needs(name):
    required = (r for r in installed.requires(name) or () if "extra ==" not in r)
    return {name}.union(*(needs(n) for r in required if (n := re.match(r"[\\w.-]+", r)[0]) in have))

have = {d.name for d in installed.distributions()}
plain = lambda name: name.lower().replace("_", "-")
have |= {plain(name) for name in have}
allowed = {*map(plain, needs("torch")), "numpy", "pyarrow", "safetensors", "outlinevec"}
for module, owners in installed.packages_distributions().items():
    if allowed.isdisjoint(map(plain, owners)) and module not in sys.modules:
        sys.modules[module] = None
runpy.run_path(sys.argv.pop(1))
runpy.run_module("outlinevec.models.recurrent.speed", run_name="__main__")
"""


def test_bench_train_reports_each_variant():
    command = [sys.executable, "-m", "outlinevec_flows", "bench", "train", "--json", *TINY]
    rates = json.loads(subprocess.check_output(command))
    assert all(rates[variant] > 0 for variant in ("plain", "exact", "sampled"))


def test_the_benchmark_and_the_cuda_tests_need_only_the_models_packages():
    cuda_tests = Path(__file__).parents[1] / "gpu" / "test_cuda.py"
    command = [sys.executable, "-c", BARE_HOST, cuda_tests, "cse1", *TINY]
    assert "sampled" in subprocess.check_output(command, text=True)


def test_the_race_ends_when_the_plain_loss_is_reached(prepared):
    result = race("ours", prepared, replace(paper_settings("ours", 16, 16), softmax_samples=50), 10)
    assert 5 <= result.steps <= 20
