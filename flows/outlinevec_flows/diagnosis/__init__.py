"""What `outlinevec doctor` checks. No check makes or changes a store.

A check returns what it found. It raises `OutlinevecError` where a run would fail, and
`CheckWarning` where a run would go on with less.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from outlinevec.errors import OutlinevecError
from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import check_workspace
from outlinevec_flows.diagnosis import data, host, stores
from outlinevec_flows.diagnosis.host import CheckWarning

_OF_WORKSPACE = {
    "disk": host.disk,
    "ports": host.ports,
    "catalog": stores.catalog,
    "mlflow": stores.mlflow,
    "artifacts": stores.artifacts,
    "optuna": stores.optuna,
    "dvc remote": stores.dvc_remote,
    "prefect": stores.prefect,
    "dask": stores.dask,
    "corpus": data.corpus,
    "files": data.files,
    "retraining": data.retraining,
}
_OF_PARAMS = {
    "sources": data.sources,
    "feeds": data.feeds,
    "benchmarks": data.benchmarks,
    "base models": data.base_models,
}


@dataclass(frozen=True)
class Finding:
    name: str
    status: Literal["ok", "warning", "failed"]
    detail: str


def examine(folder: Path) -> Iterator[Finding]:
    workspace = params = None
    try:
        workspace = Workspace.at(folder)
        params = check_workspace(workspace)
    except (OutlinevecError, OSError) as error:
        yield Finding("workspace", "failed", str(error))
    else:
        yield Finding("workspace", "ok", f"{workspace.root}, with the {params.profile} profile")
    yield _find("device", partial(host.device, params))
    yield _find("pandoc", host.pandoc)
    yield _find("ocr", host.ocr)
    if workspace:
        for name, check in _OF_WORKSPACE.items():
            yield _find(name, partial(check, workspace))
    if workspace and params:
        for name, reading in _OF_PARAMS.items():
            yield _find(name, partial(reading, workspace, params))


def _find(name: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(name, "ok", check())
    except CheckWarning as warning:
        return Finding(name, "warning", str(warning))
    except (OutlinevecError, OSError) as error:
        return Finding(name, "failed", str(error))
