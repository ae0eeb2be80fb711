"""Keeps what a model was made from, and brings it back.

The data goes to the DVC remote. The small files that name it go to the model's MLflow run.
"""

import logging
import shutil
import tempfile
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from outlinevec.errors import OutlinevecError
from outlinevec.sources.erasure import require_none
from outlinevec.sources.manifest import read_manifest
from outlinevec.sources.store import RawStore
from outlinevec.storage import replacing, require_empty
from outlinevec.telemetry import defaults_set
from outlinevec.workspace import Workspace
from outlinevec_flows.config.credentials import strip_secrets
from outlinevec_flows.config.sources import LISTED, with_listed_sources
from outlinevec_flows.local_files.gitignore import write_gitignore
from outlinevec_flows.local_files.privacy import make_private
from outlinevec_flows.runtime.run_lock import is_whole_lock
from outlinevec_flows.versioning.dvc_repo import opened, when_free
from outlinevec_flows.versioning.lineage import JUDGMENTS, dvc_hashes, locked_stages
from outlinevec_flows.versioning.objects import Snapshot, failures_named, open_objects

if TYPE_CHECKING:
    from outlinevec.registry.store import Store
    from outlinevec.registry.versions import Version

log = logging.getLogger(__name__)

_ARTIFACT = "workspace"
_LOCK = f"{_ARTIFACT}/dvc.lock"
GENERATED = ".outlinevec/generated.json"  # which tells an upgrade what the user has edited
RAW, MANIFEST = "data/raw", "data/manifest.jsonl"
_FILES = ("params.yaml", "dvc.yaml", "dvc.lock", ".dvcignore", GENERATED)
_DATA = (RAW, MANIFEST, "data/judgments", "data/corpus", "data/prepared", "data/pairs")


def push(workspace: Workspace, store: "Store") -> None:
    _transfer(workspace, "push", snapshot := of_stages(locked_stages(workspace)))
    _claim(workspace, store, snapshot)


def _claim(workspace: Workspace, store: "Store", *more: Snapshot) -> None:
    """Keep the `prune` of any other workspace with this remote off this one's data."""
    with open_objects(workspace) as objects:
        own, _ = objects.claims(store)
        if own is None or more:
            objects.claim(store, [*(registered(store).values() if own is None else own), *more])


def of_stages(stages: dict[str, Any]) -> Snapshot:
    """What is pushed of the outputs that a dvc.lock names."""
    return {
        out["path"]: out["md5"]
        for name, stage in stages.items()
        for out in stage.get("outs", ())
        if "md5" in out and (out["path"] in _DATA or name.startswith("tune@"))
    }


def registered(store: "Store") -> dict[str, Snapshot]:
    """The snapshot of each registered version's run."""
    return {run: of_stages(lock["stages"]) for run, lock in registered_locks(store).items()}


def registered_locks(store: "Store") -> dict[str, Any]:
    from dvc.utils.serialize import parse_yaml  # YAML 1.2, in which a stage may be named `on`

    from outlinevec.registry.retention import runs_used_elsewhere
    from outlinevec.registry.versions import all_versions

    runs = {version.run_id for version in all_versions(store)}
    locks = {}
    for run in filter(None, runs | set(runs_used_elsewhere(store))):
        if _LOCK in {file.path for file in store.client.list_artifacts(run, _ARTIFACT)}:
            with tempfile.TemporaryDirectory() as scratch:
                content = Path(store.client.download_artifacts(run, _LOCK, scratch)).read_bytes()
            if not is_whole_lock(content):
                raise OutlinevecError(
                    f"{_LOCK} in MLflow's run {run} is damaged, so the data that its model needs "
                    "is not known; restore that file, or delete it"
                )
            locks[run] = parse_yaml(content, _LOCK)
    return locks


def attach(workspace: Workspace, store: "Store", run_id: str) -> None:
    from dvc.utils.serialize import dump_yaml

    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, GENERATED).parent.mkdir()
        for name in _FILES:
            shutil.copy(workspace.root / name, Path(scratch, name))
        profiles = shutil.ignore_patterns("profiles")
        shutil.copytree(workspace.configs, Path(scratch, "configs"), ignore=profiles)
        # As read, which leaves out any login in an address.
        listed = with_listed_sources(workspace, [])
        rows = [source.model_dump(exclude_defaults=True) for source in listed]
        dump_yaml(Path(scratch, LISTED), rows)
        for file in filter(Path.is_file, Path(scratch).rglob("*")):
            strip_secrets(file)
        store.client.log_artifacts(run_id, scratch, _ARTIFACT)


def renew_judgments(workspace: Workspace, store: "Store", version: "Version") -> None:
    """New judgments change search and the gate, and no weight, so they make no new version.

    A version whose data is otherwise the same therefore takes them into its snapshot.
    """
    from outlinevec.registry.versions import under_any_name

    had, hashes = store.client.get_run(version.run_id).data.tags, dvc_hashes(workspace)
    if {tag for tag in hashes if had.get(tag) != hashes[tag]} == {JUDGMENTS}:
        push(workspace, store)
        attach(workspace, store, version.run_id)
        for one in (one for one in under_any_name(store) if one.run_id == version.run_id):
            store.client.set_model_version_tag(
                one.name, str(one.number), JUDGMENTS, hashes[JUDGMENTS]
            )
        store.client.set_tag(version.run_id, JUDGMENTS, hashes[JUDGMENTS])


def restore(workspace: Workspace, store: "Store", version: "Version", folder: Path) -> None:
    """Fill an empty folder from this workspace's remote. It is left alone if anything fails."""
    from dvc.config import Config

    from outlinevec.sources import forgotten

    require_none(workspace)
    require_empty(folder)
    if not store.client.list_artifacts(version.run_id, _ARTIFACT):
        raise OutlinevecError(f"{version.label} was not registered by the pipeline; name another")
    with opened(workspace.root) as repo:
        remote = repo.config["core"].get("remote", "")
        url = repo.config["remote"].get(remote, {}).get("url")
    if url is None:
        raise OutlinevecError(
            f"{workspace.root} has no DVC remote; add one with `dvc remote add -d`"
        )
    with tempfile.TemporaryDirectory() as scratch, replacing(folder.resolve()) as draft:
        shutil.copytree(store.client.download_artifacts(version.run_id, _ARTIFACT, scratch), draft)
        (draft / ".dvc").mkdir()
        make_private(Workspace(draft))
        write_gitignore(Workspace(draft), [])
        if marks := forgotten.in_file(workspace):  # it has the same sources and the same remote
            forgotten.write_file(Workspace(draft), marks)
        for config in (workspace.root / ".dvc").glob("config*"):
            shutil.copy(config, draft / ".dvc")
        with Config(str(draft / ".dvc")).edit("local") as local:
            local["core"]["no_scm"] = True
            local["remote"].setdefault(remote, {})["url"] = url
        _pull(workspace, version, Workspace(draft))
    try:
        _claim(workspace, store)
    except OutlinevecError as error:  # reading the remote may be all that this user can do
        log.warning("turn `retention` off in %s, which shares the DVC remote: %s", folder, error)


def _pull(workspace: Workspace, version: "Version", restored: Workspace) -> None:
    """Where `forget` has deleted only the raw store, the workspace still has the documents."""
    snapshot = of_stages(locked_stages(restored))
    with open_objects(restored) as objects:
        there = objects.stores[0].among({snapshot[RAW], snapshot[MANIFEST]})
    if snapshot[MANIFEST] not in there:
        raise OutlinevecError(
            f"the DVC remote lacks the data of {version.label}; `forget` deletes a snapshot whose "
            "corpus had the document, and `outlinevec doctor` checks the remote"
        )
    _transfer(restored, "pull", snapshot.keys() - (() if snapshot[RAW] in there else {RAW}))
    if snapshot[RAW] not in there:
        source, target = RawStore(workspace.raw), RawStore(restored.raw)
        for entry in read_manifest(restored.manifest):
            if not source.has(entry.content_hash):
                raise OutlinevecError(
                    f"{entry.identity} of {version.label} is neither in the DVC remote nor in "
                    f"{workspace.raw}; restore it in the workspace that trained it"
                )
            target.put(source.path(entry.content_hash).read_bytes(), durable=False)


def _transfer(workspace: Workspace, verb: Literal["push", "pull"], paths: Collection[str]) -> None:
    """Of these outputs, those that the graph still has."""
    with (
        failures_named(f"`dvc {verb}` failed"),
        defaults_set({"AWS_MAX_ATTEMPTS": "2"}),
        opened(workspace.root) as repo,
    ):
        declared = ("/".join(out.index_key[1]) for out in repo.index.outs)
        when_free(repo, partial(getattr(repo, verb), [one for one in declared if one in paths]))
