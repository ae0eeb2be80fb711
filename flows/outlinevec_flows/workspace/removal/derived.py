"""What is made from the documents, and can be made again. `forget` drops it all, unread.

The lists name what is known to hold no text, so a new cache is dropped unless it is added here.
"""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from outlinevec.models.embedder import model_hash
from outlinevec.registry.backups import backup
from outlinevec.registry.versions import Version
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.stages import all_stages
from outlinevec_flows.versioning.graph import KEY
from outlinevec_flows.versioning.lineage import locked_stages
from outlinevec_flows.versioning.objects import Objects

# `artifacts`, `dvc-store`, `index` and `prefect` are cleaned in other ways, and `logs` emptied.
_KEPT_STATE = {
    *("artifacts", "backups", "bin", "distilled", "dvc-store", "huggingface", "index"),
    *("logs", "prefect", "rerankers", "trials", "upgrades"),
}
_KEPT_REPORTS = {"curves", "decisions.json", "papers", "tuning"}
# The temporary workspaces of DVC's experiments, and their logs.
_EXPERIMENTS = ("standalone", "tmp*", "run")


def derived_paths(
    workspace: Workspace, params: Params, staying: Collection[Version], objects: Objects
) -> list[Path]:
    """A model that is one of the `staying` versions stays, as does what holds a source or store."""
    clean_models = {version.model_hash for version in staying}
    spared = [Path(one.database.path).resolve() for one in objects.stores if one.is_local]
    spared += [source.location(workspace).resolve() for source in params.sources]
    made = (out for stage in all_stages() if not stage.every_time for out in stage.outs)
    found = [
        *(workspace.root / out for out in made if out.startswith("data/") and KEY not in out),
        workspace.data / "parents",
        *(one for ending in ("tmp", "old") for one in workspace.data.glob(f".*.{ending}")),
        *(one for name in _EXPERIMENTS for one in workspace.root.glob(f".dvc/tmp/exps/{name}")),
        *(one for one in workspace.models.glob("*") if model_hash(one) not in clean_models),
        *(one for one in workspace.reports.glob("*") if one.name not in _KEPT_REPORTS),
        *(one for one in workspace.state.glob("backups/*") if one != backup(workspace)),
        *(one for one in workspace.state.glob("*/") if one.name not in _KEPT_STATE),
    ]
    return sorted(
        path
        for path in found
        if os.path.lexists(path) and not any(one.is_relative_to(path.resolve()) for one in spared)
    )


def is_ours(output: str) -> bool:
    """Whether one of outlinevec's stages writes it."""
    own = (out.partition(KEY)[0] for stage in all_stages() for out in (*stage.outs, *stage.metrics))
    return output.startswith(tuple(own))


def split_lock(workspace: Workspace) -> tuple[dict[str, Any], dict[str, Any]]:
    """The stages of dvc.lock that stay, which are the user's and the studies, and the others."""
    stages = locked_stages(workspace) if (workspace.root / "dvc.lock").exists() else {}
    dropped = {
        name: stage
        for name, stage in stages.items()
        if not name.startswith("tune@")  # whose outputs hold only numbers
        and stage.get("outs")
        and all(is_ours(out["path"]) for out in stage["outs"])
    }
    return {name: stage for name, stage in stages.items() if name not in dropped}, dropped
