"""The objects in DVC's cache and remote.

`dvc gc` knows only the workspace and git. It would delete the data of every registered version but
the latest, and that of any other workspace with the same remote. So each registry keeps a claim in
the remote, which lists the snapshots that it has pushed and still needs, and objects are deleted
through the databases that `dvc gc` uses. DVC does not document those, so its version is bounded.
"""

import hashlib
import json
import logging
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from outlinevec.errors import OutlinevecError
from outlinevec.storage import check_format, write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.versioning.git import AUTHOR

if TYPE_CHECKING:
    from outlinevec.registry.store import Store

log = logging.getLogger(__name__)

Snapshot = Mapping[str, str]
"""DVC's hash of each output, by its path."""

FORMAT = 1
_CLAIMS, _FOLDER = "outlinevec-claims", ".dir"


@dataclass(frozen=True)
class ObjectStore:
    """A cache or a remote. One that is not `inside` the workspace may hold others' data too."""

    name: str
    database: Any
    inside: bool

    @property
    def is_local(self) -> bool:
        return bool(self.database.fs.protocol == "local")

    def all(self) -> set[str]:
        return set(self.database.all())

    def among(self, hashes: Collection[str]) -> set[str]:
        return set(self.database.oids_exist(hashes)) if hashes else set()

    def paths(self, hashes: Iterable[str]) -> list[str]:
        return [self.database.oid_to_path(one) for one in hashes]

    def size(self, hashes: Iterable[str]) -> int:
        return sum(self.database.fs.size(path) for path in self.paths(hashes))

    def remove(self, hashes: Collection[str]) -> None:
        """Folders first, since DVC takes a folder's object as proof that its files are there."""
        from dvc_data.hashfile.db import get_index

        for digest in sorted(hashes, key=is_folder, reverse=True):
            self.database.delete(digest)
        if hashes:
            get_index(self.database).clear()
        if left := self.among(hashes):
            from outlinevec.registry.deleting import Undeleted  # which imports MLflow

            raise Undeleted([f"{path} in {self.name}" for path in self.paths(left)])


class Objects:
    def __init__(self, workspace: Workspace, repo: Any) -> None:
        def store(name: str, database: Any) -> ObjectStore:
            here = database.fs.protocol == "local" and Path(database.path).resolve()
            return ObjectStore(name, database, bool(here and here.is_relative_to(workspace.root)))

        self._repo, self.cache = repo, store("DVC's cache", repo.cache.local)
        self._remote = repo.cloud.get_remote() if repo.config["core"].get("remote") else None
        self.remote = self._remote and store("DVC's remote", self._remote.odb)

    @property
    def stores(self) -> list[ObjectStore]:
        """In the order of removal: while the cache has a folder's list, its files can be found."""
        return [self.remote, self.cache] if self.remote else [self.cache]

    def tracked(self, *, every_commit: bool = False) -> Iterator[Snapshot]:
        """The outputs in the workspace, in the user's own commits and in DVC's experiments."""
        from dvc.exceptions import DvcException

        git = None if self._repo.config["core"].get("no_scm") else self._repo.scm
        commits = [
            one
            for one in (git.list_all_commits() if git else ())
            if every_commit or (git and git.resolve_commit(one).author_name != AUTHOR.decode())
        ]
        for name in self._repo.brancher(commits, all_tags=bool(git), all_experiments=bool(git)):
            try:
                outs = {"/".join(out.index_key[1]): out for out in self._repo.index.outs}
            except DvcException as error:
                if name in ("", "workspace"):
                    raise
                log.warning("DVC cannot read the commit %s, so it keeps no data: %s", name, error)
                continue
            yield {
                path: out.hash_info.value
                for path, out in outs.items()
                # A version's snapshot passes for a pipeline, where .dvcignore lacks state/.
                if out.use_cache and out.hash_info and not path.startswith("state/")
            }

    def read(self, digest: str) -> bytes | None:
        """None if neither store has it."""
        for store in reversed(self.stores):
            if store.database.exists(digest):
                [path] = store.paths([digest])
                content: bytes = store.database.fs.cat_file(path)
                if hash_of(content) != digest.removesuffix(_FOLDER):
                    raise OutlinevecError(f"{path} in {store.name} is damaged; delete it")
                return content
        return None

    def listing(self, digest: str) -> list[dict[str, str]]:
        """A folder's files, each with its `md5` and `relpath`."""
        content = self.read(digest) if is_folder(digest) else None
        return list(json.loads(content)) if content else []

    def reached(self, hashes: Iterable[str]) -> set[str]:
        """These, and the files of the folders among them."""
        roots = set(hashes)
        return roots | {file["md5"] for root in roots for file in self.listing(root)}

    def claims(self, store: "Store | None") -> tuple[list[Snapshot] | None, list[Snapshot]]:
        """This registry's snapshots, if it has a claim, and those of all other registries."""
        found: dict[str, list[Snapshot]] = {}
        if self._remote and self._remote.fs.exists(folder := f"{self._remote.path}/{_CLAIMS}"):
            for path in self._remote.fs.ls(folder):
                if path.endswith(".json"):
                    found[Path(path).name] = _claimed(path, self._remote.fs.cat_file(path))
        own = found.pop(self._claim_name(store), None) if store else None
        return own, [snapshot for claim in found.values() for snapshot in claim]

    def claim(self, store: "Store", snapshots: Iterable[Snapshot]) -> None:
        if self._remote:
            distinct = {json.dumps(one, sort_keys=True): one for one in snapshots if one}
            content = json.dumps({"format": FORMAT, "snapshots": list(distinct.values())})
            path = f"{self._remote.path}/{_CLAIMS}/{self._claim_name(store)}"
            if self._remote.fs.protocol == "local":
                write_text(Path(path), content)
            else:
                self._remote.fs.pipe_file(path, content.encode())

    def _claim_name(self, store: "Store") -> str:
        """A copy of a workspace is another claimant, unless the remote was copied with it."""
        experiment = store.client.get_experiment(store.experiment())
        place = "" if self.remote and self.remote.inside else experiment.artifact_location
        return hash_of(f"{experiment.creation_time} {place}".encode()) + ".json"


def is_folder(digest: str) -> bool:
    return digest.endswith(_FOLDER)


@contextmanager
def open_objects(workspace: Workspace) -> Iterator[Objects]:
    """Under DVC's own lock, so that no stage adds an output meanwhile."""
    from dvc.repo import Repo

    with (
        failures_named("the workspace's files, or DVC's cache or remote, cannot be used"),
        Repo(str(workspace.root), _wait_for_lock=True) as repo,
        repo.lock,
    ):
        try:
            yield Objects(workspace, repo)
        finally:
            repo.drop_data_index()  # in which DVC remembers what the stores had


@contextmanager
def failures_named(what: str) -> Iterator[None]:
    from botocore.exceptions import BotoCoreError, ClientError
    from dvc.exceptions import DvcException

    try:
        yield
    except (DvcException, BotoCoreError, ClientError, OSError) as error:
        cause = " ".join(str(error).split())
        raise OutlinevecError(
            f"{what} ({cause:.250}); check the DVC remote with `outlinevec doctor`, and try again"
        ) from error


def _claimed(path: str, content: bytes) -> list[Snapshot]:
    try:
        stored = json.loads(content)
        check_format(Path(path), stored["format"], FORMAT)
        return [dict(snapshot) for snapshot in stored["snapshots"]]
    except (ValueError, LookupError, TypeError) as error:
        raise OutlinevecError(
            f"{path} in DVC's remote is damaged; delete it, and `outlinevec prune` in the "
            "workspace that wrote it makes it anew"
        ) from error


def hash_of(content: bytes) -> str:
    return hashlib.md5(content, usedforsecurity=False).hexdigest()
