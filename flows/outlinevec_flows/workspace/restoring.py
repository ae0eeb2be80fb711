"""Makes a workspace of a version's snapshot, which an earlier release may have written."""

from pathlib import Path

from outlinevec.registry.store import Store
from outlinevec.registry.versions import Version
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import read_params
from outlinevec_flows.updates.preparation import is_outdated, rebuild_outdated
from outlinevec_flows.versioning import snapshots
from outlinevec_flows.workspace.stored_benchmarks import name_answer_lists
from outlinevec_flows.workspace.templates import generated_files
from outlinevec_flows.workspace.upgrades import write_record


def restore(workspace: Workspace, store: Store, version: Version, folder: Path) -> None:
    snapshots.restore(workspace, store, version, folder)
    restored = Workspace(folder.resolve())
    if not (restored.root / snapshots.GENERATED).exists():
        # Its edits are not known, so an upgrade replaces the graph and leaves the settings.
        graph = (restored.root / "dvc.yaml").read_text(encoding="utf-8")
        write_record(restored, {**generated_files(), "dvc.yaml": graph})
    if is_outdated(restored):
        restored.benchmarks.symlink_to(workspace.benchmarks)  # whose text is kept out of training
        try:
            name_answer_lists(restored)
            rebuild_outdated(restored, read_params(restored))
        finally:
            restored.benchmarks.unlink()
