"""What is made from the documents, and can be made again. `forget` drops it all, unread.

The lists name what is known to hold no text, so a new cache is dropped unless it is added here.
"""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from outlinevec.models.embedder import model_hash
from outlinevec.registry.backups import backup
from outlinevec.registry.versions import Version
from outlinevec.storage import compact_database
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.stages import all_stages
from outlinevec_flows.versioning.graph import KEY
from outlinevec_flows.versioning.lineage import locked_stages
from outlinevec_flows.versioning.objects import Objects
from outlinevec_flows.versioning.scrubbing import studies

# `artifacts`, `dvc-store`, `index` and `prefect` are cleaned in other ways, and `logs` emptied.
_KEPT_STATE = {
    *("artifacts", "backups", "bin", "distilled", "dvc-store", "index"),
    *("logs", "prefect", "rerankers", "trials", "upgrades"),
}
_KEPT_REPORTS = {"curves", "decisions.json", "papers", "tuning"}
_PREFECTS_TEXT = (
    *(f"DELETE FROM {table}" for table in ("log", "artifact", "artifact_collection")),
    *(f"DELETE FROM {table}" for table in ("events", "event_resources")),
    *(f"UPDATE {kind}_run_state SET message = NULL, data = NULL" for kind in ("flow", "task")),
)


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
        *_drafts(workspace.data),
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


def _drafts(folder: Path) -> Iterator[Path]:
    return (draft for ending in ("tmp", "old") for draft in folder.glob(f".*.{ending}"))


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
        if name not in studies(stages)
        and stage.get("outs")
        and all(is_ours(out["path"]) for out in stage["outs"])
    }
    return {name: stage for name, stage in stages.items() if name not in dropped}, dropped


def empty_logs(workspace: Workspace) -> None:
    """In place, since a running service has its log open."""
    for file in (*workspace.state.glob("logs/*"), *workspace.state.glob("*.log")):
        if file.is_file():
            os.truncate(file, 0)
    # Prefect's API cannot delete an event, and events repeat what artifacts and states say.
    if (database := workspace.state / "prefect/prefect.db").exists():
        compact_database(database, _PREFECTS_TEXT)
