"""Takes sources' logins and tokens out of the copies of the settings that releases stored."""

import tempfile
from pathlib import Path

from outlinevec.registry.store import has_store, open_store, paged
from outlinevec.workspace import Workspace
from outlinevec_flows.config.credentials import strip_secrets

_ARTIFACT = "workspace"


def remove_stored_secrets(workspace: Workspace) -> list[str]:
    lock, runs = workspace.root / "dvc.lock", 0
    places = [lock.name] if lock.exists() and strip_secrets(lock) else []
    if has_store(workspace):
        client = (store := open_store(workspace)).client
        for run in (one.info.run_id for one in paged(client.search_runs, [store.experiment()])):
            if not client.list_artifacts(run, _ARTIFACT):
                continue
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(client.download_artifacts(run, _ARTIFACT, scratch))
                cleaned = [f for f in folder.rglob("*") if f.is_file() and strip_secrets(f)]
                for file in cleaned:
                    client.log_artifact(run, str(file), str(file.parent.relative_to(scratch)))
            runs += bool(cleaned)
    places += [f"{runs} of MLflow's runs"] if runs else []
    found = f"a source's login or token was removed from {' and '.join(places)}; change it"
    return [found] if places else []
