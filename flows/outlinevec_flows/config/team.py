"""The settings for a team that only the flows read. `Workspace` has the catalog's and MLflow's."""

import os
from pathlib import Path

from outlinevec.postgres import Database
from outlinevec.workspace import Workspace

OPTUNA, DASK = "OUTLINEVEC_OPTUNA_URL", "OUTLINEVEC_DASK_ADDRESS"


def studies_place(workspace: Workspace) -> Path | Database:
    url = os.environ.get(OPTUNA)
    return Database.parse(OPTUNA, url) if url else workspace.state / "optuna.journal"
