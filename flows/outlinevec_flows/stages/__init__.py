"""The stages of dvc.yaml. Each reads files and params, calls the library, and writes files."""

from importlib import import_module

from outlinevec.errors import OutlinevecError
from outlinevec.workspace import Workspace
from outlinevec_flows.params import read_params

# By module, which is imported only for the stage that runs.
_STAGES = {
    "ingest": "ingest",
    "annotate": "annotate",
    "validate": "validate",
    "prepare": "prepare",
    "tune": "tune",
    "train": "train",
    "join": "train",
    "baselines": "evaluate",
    "evaluate": "evaluate",
    "coreference": "coreference",
    "promote": "promote",
}


def run_stage(workspace: Workspace, name: str, *keys: str) -> None:
    if name not in _STAGES:
        raise OutlinevecError(f"there is no stage {name!r}; use one of {', '.join(_STAGES)}")
    params = read_params(workspace)
    getattr(import_module(f"{__name__}.{_STAGES[name]}"), name)(workspace, params, *keys)
