"""A model that is joined from other families' models."""

from outlinevec.models.families import Inputs, families, family
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.versioning.graph import KEY, Stage


def join(workspace: Workspace, params: Params, key: str) -> None:
    from outlinevec.models.loading import load_folder, read_failure, write_failure
    from outlinevec_flows.runs.parents import read_start

    joined, folder = family(key), workspace.models / key
    parts = [workspace.models / name for name in params.parts_of(key)]
    if reason := next(filter(None, map(read_failure, parts)), None):
        write_failure(folder, reason)
        return
    assert joined.join is not None  # params.yaml was checked
    weight = read_start(workspace, joined.parts[0]).joined_weight
    inputs = Inputs(workspace, key, params.join[key], weight=weight)
    joined.join(inputs, list(map(load_folder, parts))).save(folder)


def mark_untrained_parts(workspace: Workspace, params: Params) -> None:
    """DVC needs every dependency to exist, so a part that is not trained leaves a note there."""
    from outlinevec.models.embedder import FORMAT, HEADER
    from outlinevec.storage import write_json

    for part in (part for one in families() for part in one.optional_parts):
        if params.join and part not in params.train and not (workspace.models / part).exists():
            note = f"params.yaml does not train {part}"
            write_json(workspace.models / part / HEADER, {"format": FORMAT, "failed": note})


STAGE = Stage(
    name="join",
    run=join,
    foreach={"join": "join"},
    deps=[
        *(f"models/{part}" for one in families() for part in (*one.parts, *one.optional_parts)),
        "data/prepared",
        "data/pairs",
    ],
    params=["join.${key}"],
    outs=["models/${key}"],
    shares_code_with=KEY,
)
