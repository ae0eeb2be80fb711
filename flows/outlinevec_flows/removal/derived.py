"""What is made from the documents, and can be made again. `forget` drops it all, unread.

The lists name what is known to hold no text, so a new cache is dropped unless it is added here.
"""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from outlinevec.models.embedder import model_hash
from outlinevec.registry.backups import backup
from outlinevec.storage import compact_database
from outlinevec.workspace import Workspace
from outlinevec_flows.stages import all_stages
from outlinevec_flows.versioning.graph import KEY

# `artifacts`, `dvc-store` and `prefect` are cleaned in other ways, and `logs` emptied.
_KEPT_STATE = {
    *("artifacts", "backups", "bin", "distilled", "dvc-store"),
    *("logs", "prefect", "rerankers", "trials", "upgrades"),
}
_KEPT_REPORTS = {"curves", "decisions.json", "papers", "tuning"}
_PREFECTS_TEXT = (
    *(f"DELETE FROM {table}" for table in ("log", "artifact", "artifact_collection")),
    *(f"DELETE FROM {table}" for table in ("events", "event_resources")),
    *(f"UPDATE {kind}_run_state SET message = NULL, data = NULL" for kind in ("flow", "task")),
)


def derived_paths(
    workspace: Workspace, clean_models: Collection[str], spared: Collection[Path]
) -> list[Path]:
    """`clean_models` are hashes of models that stay. What holds one of `spared` stays too."""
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


def empty_logs(workspace: Workspace) -> None:
    """In place, since a running service has its log open."""
    for file in (*workspace.state.glob("logs/*"), *workspace.state.glob("*.log")):
        if file.is_file():
            os.truncate(file, 0)
    # Prefect's API cannot delete an event, and events repeat what artifacts and states say.
    if (database := workspace.state / "prefect/prefect.db").exists():
        compact_database(database, _PREFECTS_TEXT)
