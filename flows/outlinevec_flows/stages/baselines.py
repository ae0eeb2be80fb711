"""Scores the base models, BM25 and the other baselines on every task."""

from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.versioning.graph import Stage


def baselines(workspace: Workspace, params: Params) -> None:
    from outlinevec.models.bases import BaseModel, Unavailable, find_base
    from outlinevec_flows.runs.suite import open_suite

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


STAGE = Stage(
    name="baselines",
    run=baselines,
    deps=["data/prepared", "data/pairs", "data/benchmarks"],
    params=["benchmarks", "evaluate"],
    outs=["reports/evaluation/baselines.json"],
    shares_code_with="evaluate",
)
