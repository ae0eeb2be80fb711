"""Scores one model, or the baselines, on every task."""

from outlinevec.evaluation.benchmarks import load_benchmarks
from outlinevec.evaluation.results import HEADLINES
from outlinevec.evaluation.suite import Suite
from outlinevec.models.embedder import Embedder
from outlinevec.storage import write_json
from outlinevec.workspace import Workspace
from outlinevec_flows.params import Params


def open_suite(workspace: Workspace, params: Params) -> Suite:
    benchmarks = load_benchmarks(workspace.benchmarks, params.benchmarks)
    return Suite(workspace.prepared, benchmarks, params.evaluate.loss_targets)


def baselines(workspace: Workspace, params: Params) -> None:
    open_suite(workspace, params).baselines().save(workspace.evaluation("baselines"))


def evaluate(workspace: Workspace, params: Params, key: str) -> None:
    results = open_suite(workspace, params).evaluate(Embedder.load(workspace.models / key))
    results.save(workspace.evaluation(key))
    # Development scores only: people choose between experiments by `dvc metrics`.
    shown = {
        name: value
        for name, value in results.rows[key].items()
        if name.startswith("dev.") and name.rpartition(".")[2] in HEADLINES
    }
    write_json(workspace.reports / "metrics" / f"{key}.json", shown)
