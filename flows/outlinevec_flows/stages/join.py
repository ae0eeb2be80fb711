"""A model that is joined from other families' models."""

from outlinevec.families import Inputs
from outlinevec.models.families import families, family
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.versioning.graph import KEY, Stage


def join(workspace: Workspace, params: Params, key: str) -> None:
    from outlinevec.models.loading import load_folder, read_failure, write_failure

    joined, folder = family(key), workspace.models / key
    parts = [workspace.models / name for name in joined.parts]
    if reason := next(filter(None, map(read_failure, parts)), None):
        write_failure(folder, reason)
        return
    assert joined.join is not None  # params.yaml was checked
    joined.join(Inputs(workspace, key, params.join[key]), list(map(load_folder, parts))).save(
        folder
    )


STAGE = Stage(
    name="join",
    run=join,
    foreach={"join": "join"},
    deps=[*(f"models/{part}" for one in families() for part in one.parts), "data/pairs"],
    params=["join.${key}"],
    outs=["models/${key}"],
    shares_code_with=KEY,
)
