"""The files that a workspace needs on each machine, and does not keep in git."""

import shutil
from pathlib import Path

from outlinevec.storage import replacing
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.runtime.processes import SCRIPTS

SAMPLE = Path(__file__).parents[1] / "sample"
_PLACES = {"posts": "corpora/sample", "benchmarks": "benchmarks/sample"}


def add_local_files(workspace: Workspace, params: Params) -> None:
    workspace.benchmarks.mkdir(parents=True, exist_ok=True)
    if "sample" in params.datasets:
        for name, place in _PLACES.items():
            if not (workspace.data / place).exists():
                with replacing(workspace.data / place) as draft:
                    shutil.copytree(SAMPLE / name, draft)
    # dvc.yaml looks here for the command.
    with replacing(workspace.state / "bin" / "outlinevec") as link:
        link.symlink_to(SCRIPTS / "outlinevec")
