"""The documents and models that a workspace must not serve, whatever its corpus and index hold.

The list lies outside both, so it holds while they are stale, deleted or half rewritten.
"""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from filelock import FileLock

from outlinevec.sources import erasure
from outlinevec.sources.manifest import read_manifest
from outlinevec.storage import check_format, read_json, replacing
from outlinevec.workspace import Workspace

FORMAT = 1


@dataclass(frozen=True)
class Withdrawn:
    documents: frozenset[str] = frozenset()  # by identity
    models: frozenset[str] = frozenset()  # by the version's exact name

    def plus(self, documents: Iterable[str], models: Iterable[str]) -> "Withdrawn":
        return Withdrawn(self.documents.union(documents), self.models.union(models))

    @cached_property
    def digest(self) -> str:
        """Of the documents; empty if there are none."""
        names = json.dumps(sorted(self.documents)).encode()
        return hashlib.sha256(names).hexdigest() if self.documents else ""


def read_withdrawn(workspace: Workspace) -> Withdrawn:
    """With what an unfinished `forget` names, which is asked first since it is removed last."""
    unfinished, listed = erasure.pending(workspace), _listed(workspace)
    return listed.plus(unfinished.identities, unfinished.models) if unfinished else listed


def _listed(workspace: Workspace) -> Withdrawn:
    """Every search asks, so the file is parsed only when it has changed."""
    if not (path := _path(workspace)).exists():
        return Withdrawn()
    state = path.stat()
    return _parsed(path, state.st_ino, state.st_mtime_ns, state.st_size)


@lru_cache(1)
def _parsed(path: Path, *state: int) -> Withdrawn:
    stored = read_json(path)
    check_format(path, stored["format"], FORMAT)
    return Withdrawn(frozenset(stored["documents"]), frozenset(stored["models"]))


def record(workspace: Workspace, identities: Iterable[str], models: Iterable[str] = ()) -> None:
    """From this one write on, no search or export has them. `searching.withdraw` does the rest."""
    with _changing(workspace):
        _write(workspace, _listed(workspace).plus(identities, models))


def readmit(workspace: Workspace) -> None:
    """Once the manifest has been written anew, what it and the corpus agree on may be served again.

    So may a model, if the registry offers it again, unless the index has yet to drop its copy.
    """
    if erasure.pending(workspace) or _listed(workspace) == Withdrawn():
        return
    if not workspace.corpus.is_dir():
        return
    import pyarrow.parquet as pq

    from outlinevec.corpus.shards import stored_shards
    from outlinevec.index.header import read_header

    with _changing(workspace):
        former = _listed(workspace)
        held = dict[str, str]()
        for shard in stored_shards(workspace.corpus):
            file = pq.ParquetFile(shard.corpus / "documents" / shard.name)
            columns = file.read(["document", "content_hash"]).to_pydict().values()
            held.update(zip(*columns, strict=True))
        entries = read_manifest(workspace.manifest)
        back = {one.identity for one in entries if held.get(one.identity) == one.content_hash}
        copied = set[str]()
        if former.models and (header := read_header(workspace.index)):
            copied.add(header.model_version(workspace.index))
        _write(workspace, Withdrawn(former.documents - back, former.models & copied))


def _changing(workspace: Workspace) -> FileLock:
    return FileLock(_path(workspace).with_suffix(".lock"))


def _write(workspace: Workspace, withdrawn: Withdrawn) -> None:
    if withdrawn != _listed(workspace):
        listed = {"documents": sorted(withdrawn.documents), "models": sorted(withdrawn.models)}
        with replacing(_path(workspace), durable=True) as draft:
            draft.write_text(json.dumps({"format": FORMAT, **listed}))


def _path(workspace: Workspace) -> Path:
    return workspace.state / "withdrawn.json"
