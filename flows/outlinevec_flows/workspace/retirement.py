"""Migrations of a workspace in which an earlier release has forgotten documents."""

from outlinevec.registry.local import has_store
from outlinevec.workspace import Workspace
from outlinevec_flows.runs import replacement


def retire_marked(workspace: Workspace) -> list[str]:
    """Its `forget` only tagged the versions that had learned a document."""
    if not has_store(workspace):
        return []
    from outlinevec.registry import retiring
    from outlinevec.registry.backups import renew_backup
    from outlinevec.registry.store import open_store
    from outlinevec.registry.versions import LEARNED_FORGOTTEN, all_versions

    store = open_store(workspace)
    runs = {one.run_id for one in all_versions(store) if LEARNED_FORGOTTEN in one.tags}
    if leaving := retiring.of_runs(store, runs):
        from outlinevec.searching import withdraw

        replacement.owe(workspace, "models")
        withdraw(workspace, [], [one.exact_name for one in leaving])
        for cached in {c for one in leaving for c in workspace.vectors.rglob(f"{one.vector_key}*")}:
            cached.unlink()
    if not replacement.is_owed(workspace, "models"):  # as it is if an earlier attempt was cut short
        return []
    retiring.retire(store, runs)
    renew_backup(workspace)
    labels = ", ".join(one.label for one in leaving) or "the rest"
    return [
        f"deleted the versions that had learned a forgotten document: {labels}; `outlinevec run` "
        "or the next retraining replaces them"
    ]


def copy_forgotten_list(workspace: Workspace) -> list[str]:
    """It kept the list of forgotten documents in the catalog alone."""
    from outlinevec.sources import forgotten
    from outlinevec.sources.catalog import has_catalog
    from outlinevec_flows.updates.intake import locked_catalog

    if not has_catalog(workspace.catalog) or (file := forgotten.list_file(workspace)).exists():
        return []
    with locked_catalog(workspace):  # which brings the two copies together
        copied = file.exists()
    return [f"the hashes of forgotten documents are also kept in {file}"] if copied else []
