"""The annotated corpus into training examples."""

from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.versioning.graph import Stage


def prepare(workspace: Workspace, params: Params) -> None:
    from outlinevec_flows.updates.preparation import prepare_corpus

    prepare_corpus(workspace, params)


STAGE = Stage(
    name="prepare",
    run=prepare,
    deps=["data/corpus", "reports/validation.json", "data/benchmarks"],
    # Not `sources`, which DVC would copy into dvc.lock. Their splits are in the fingerprint.
    params=["seed", "benchmarks", "prepare"],
    outs=["data/prepared", "data/pairs"],
)
