"""Scores one model on every task."""

from outlinevec.storage import write_json
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.versioning.graph import Stage


def evaluate(workspace: Workspace, params: Params, key: str) -> None:
    from outlinevec.evaluation.comparison import embedding_fault
    from outlinevec.evaluation.results import HEADLINES, Results
    from outlinevec.models.embedder import model_hash
    from outlinevec.models.loading import load_folder, read_failure
    from outlinevec_flows.runs.suite import open_suite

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


STAGE = Stage(
    name="evaluate",
    run=evaluate,
    foreach={"evaluate": "train", "evaluate_joined": "join"},
    deps=["models/${key}", "data/prepared", "data/pairs", "data/benchmarks"],
    params=["benchmarks", "evaluate"],
    outs=["reports/evaluation/${key}.json"],
    metrics=["reports/metrics/${key}.json"],
)
