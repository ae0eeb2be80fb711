"""Keeps `dvc checkout` from losing documents, which a feed may never give again.

`dvc exp run` and `dvc exp apply` make data/raw what a dvc.lock says. So each poll is committed to
DVC's cache, and the next one takes from there what the catalog still names.
"""

import logging
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from outlinevec.sources.store import RawStore
from outlinevec.workspace import Workspace
from outlinevec_flows.versioning.dvc_repo import opened

log = logging.getLogger(__name__)


def commit_raw(workspace: Workspace) -> None:
    """After a poll that no `ingest` stage follows."""
    from dvc.lock import LockError

    # A `dvc repro` that holds the lock commits them itself.
    with opened(workspace.root) as repo, suppress(LockError):
        repo.commit("ingest", force=True, allow_missing=True, relink=False)


def recover_raw(workspace: Workspace, content_hashes: Iterable[str]) -> None:
    store = RawStore(workspace.raw)
    lost = {one for one in content_hashes if not store.path(one).exists()}
    if not lost or not (workspace.root / ".dvc").is_dir():
        return

    from dvc_data.hashfile.tree import Tree

    with opened(workspace.root) as repo:
        cache = repo.cache.local
        folders = (cache.get(name) for name in cache.all() if name.endswith(".dir"))
        found = {
            Path(cache.oid_to_path(digest.value))
            for folder in folders
            for key, _, digest in Tree.load(cache, folder.hash_info)
            if digest and key[-1] in lost
        }
    if back := [store.put(file.read_bytes()) for file in found if file.exists()]:
        log.info("documents taken back from DVC's cache: %d", len(back))
