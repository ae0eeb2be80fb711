"""The tasks that a workspace's models are scored on."""

from outlinevec.evaluation.benchmarks import load_benchmarks
from outlinevec.evaluation.suite import Suite
from outlinevec.models.vector_cache import VectorCache
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params


def open_suite(workspace: Workspace, params: Params) -> Suite:
    return Suite(
        workspace.prepared,
        workspace.pairs,
        load_benchmarks(workspace.benchmarks, params.benchmarks, params.prepare.train_on_labels),
        params.evaluate.loss_targets,
        VectorCache(workspace.vectors),
    )
