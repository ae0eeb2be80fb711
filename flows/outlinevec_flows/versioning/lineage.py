"""Where a model came from: code, corpus, judgments and parameters."""

import os
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from outlinevec.errors import OutlinevecError
from outlinevec.workspace import Workspace
from outlinevec_flows.config.strict_yaml import read_yaml
from outlinevec_flows.versioning.git import users_commit

JUDGMENTS = "judgments_dvc_hash"
_HASHED = {
    "corpus_dvc_hash": ("annotate", "data/corpus"),
    "raw_dvc_hash": ("ingest", "data/raw"),
    JUDGMENTS: ("ingest", "data/judgments"),
    "prepared_dvc_hash": ("prepare", "data/prepared"),
}
_MAKERS = ("train", "join", "evaluate", "evaluate_joined")  # a family has two of these


def lineage(workspace: Workspace) -> dict[str, str]:
    commit = users_commit(workspace.root) or _checkout_commit() or "none"
    return {
        "git_commit": commit,
        "mlflow.source.git.commit": commit,
        "outlinevec_version": version("outlinevec"),
        **dvc_hashes(workspace),
    }


def dvc_hashes(workspace: Workspace) -> dict[str, str]:
    stages = locked_stages(workspace)
    return {
        tag: out["md5"]
        for tag, (stage, path) in _HASHED.items()
        for out in stages[stage]["outs"]
        if out["path"] == path
    }


def current_families(workspace: Workspace, keys: Iterable[str]) -> list[str]:
    """Those that were trained and scored on the present data. `retrain` leaves others behind."""
    stages = locked_stages(workspace)
    data = {out["path"]: out["md5"] for out in stages["prepare"]["outs"]}

    def current(key: str) -> bool:
        made = [stages[name] for name in (f"{one}@{key}" for one in _MAKERS) if name in stages]
        used = (dep for stage in made for dep in stage["deps"] if dep["path"] in data)
        return len(made) == 2 and all(data[dep["path"]] == dep["md5"] for dep in used)

    return list(filter(current, keys))


def locked_stages(workspace: Workspace) -> dict[str, Any]:
    lock = workspace.root / "dvc.lock"
    if not lock.exists():
        raise OutlinevecError(f"{lock} is missing; `outlinevec run` or `dvc repro` writes it")
    return dict(read_yaml(lock, dict[str, Any])["stages"])


def _checkout_commit() -> str | None:
    root = Path(__file__).parents[3]
    return users_commit(root) if (root / ".git").exists() else None


def experiment_name() -> str | None:
    """That of the `dvc exp run` which started this stage."""
    return os.environ.get("DVC_EXP_NAME")
