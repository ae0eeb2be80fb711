"""Scores one model, or the baselines, on every task."""

from outlinevec.evaluation.benchmarks import load_benchmarks
from outlinevec.evaluation.comparison import embedding_fault
from outlinevec.evaluation.results import HEADLINES, Results
from outlinevec.evaluation.suite import Suite
from outlinevec.evaluation.vector_cache import VectorCache
from outlinevec.models.bases import BaseModel, Unavailable, find_base
from outlinevec.models.embedder import model_hash
from outlinevec.models.loading import load_folder, read_failure
from outlinevec.storage import write_json
from outlinevec.workspace import Workspace
from outlinevec_flows.params import Params


def open_suite(workspace: Workspace, params: Params) -> Suite:
    return Suite(
        workspace.prepared,
        workspace.pairs,
        load_benchmarks(workspace.benchmarks, params.benchmarks),
        params.evaluate.loss_targets,
        VectorCache(workspace.state / "vectors"),
    )


def baselines(workspace: Workspace, params: Params) -> None:
    bases: list[BaseModel] = []
    others: list[BaseModel] = []
    absent = {}
    starts = {params.base_of(key) for key in params.train}
    for name in params.base_models:
        try:
            (bases if name in starts else others).append(find_base(name, workspace.root))
        except Unavailable:
            absent[name] = "it could not be downloaded"
    results = open_suite(workspace, params).baselines(bases, others)
    results.skipped.update(absent)
    results.save(workspace.evaluation("baselines"))


def evaluate(workspace: Workspace, params: Params, key: str) -> None:
    folder = workspace.models / key
    if reason := read_failure(folder) or embedding_fault(model := load_folder(folder)):
        results = Results(skipped={key: reason})
    else:
        results = open_suite(workspace, params).evaluate(model, model_hash(folder))
    results.save(workspace.evaluation(key))
    # Development scores only: people choose between experiments by `dvc metrics`.
    shown = {
        name: value
        for name, value in results.rows.get(key, {}).items()
        if name.startswith("dev.") and name.rpartition(".")[2] in HEADLINES
    }
    write_json(workspace.reports / "metrics" / f"{key}.json", shown)
