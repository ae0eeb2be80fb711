"""Keeps what a model was made from, and brings it back.

The data goes to the DVC remote. The small files that name it go to the model's MLflow run.
"""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from outlinevec.errors import OutlinevecError
from outlinevec.storage import replacing, require_empty, write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import read_params
from outlinevec_flows.config.sources import LISTED, with_listed_sources
from outlinevec_flows.runtime.processes import child_environment, tool
from outlinevec_flows.versioning.lineage import locked_stages

if TYPE_CHECKING:
    from outlinevec.registry.store import Store
    from outlinevec.registry.versions import Version

_ARTIFACT = "workspace"
_FILES = ("params.yaml", "dvc.yaml", "dvc.lock", ".dvcignore")
_DATA = ("data/raw", "data/manifest.jsonl", "data/corpus", "data/prepared", "data/pairs")


def push(workspace: Workspace) -> None:
    _dvc(workspace.root, "push", *_DATA, *_tuned(workspace.root))


def attach(workspace: Workspace, store: "Store", run_id: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name in _FILES:
            shutil.copy(workspace.root / name, scratch)
        profiles = shutil.ignore_patterns("profiles")
        shutil.copytree(workspace.configs, Path(scratch, "configs"), ignore=profiles)
        # As read, which leaves out any login in an address.
        listed = with_listed_sources(workspace, [])
        rows = [source.model_dump(exclude_defaults=True) for source in listed]
        write_text(Path(scratch, LISTED), yaml.safe_dump(rows, sort_keys=False))
        store.client.log_artifacts(run_id, scratch, _ARTIFACT)


def restore(workspace: Workspace, store: "Store", version: "Version", folder: Path) -> None:
    """Fill an empty folder from this workspace's remote. It is left alone if anything fails."""
    from dvc.repo import Repo

    require_empty(folder)
    if not store.client.list_artifacts(version.run_id, _ARTIFACT):
        raise OutlinevecError(f"{version.label} was not registered by the pipeline; name another")
    with Repo(str(workspace.root)) as repo:
        remote = repo.config["core"].get("remote", "")
        url = repo.config["remote"].get(remote, {}).get("url")
    if url is None:
        raise OutlinevecError(
            f"{workspace.root} has no DVC remote; add one with `dvc remote add -d`"
        )
    with tempfile.TemporaryDirectory() as scratch, replacing(folder.resolve()) as draft:
        shutil.copytree(store.client.download_artifacts(version.run_id, _ARTIFACT, scratch), draft)
        (draft / ".dvc").mkdir()
        for config in (workspace.root / ".dvc").glob("config*"):
            shutil.copy(config, draft / ".dvc")
        _dvc(draft, "config", "--local", "core.no_scm", "true")
        _dvc(draft, "remote", "modify", "--local", remote, "url", url)
        _dvc(draft, "pull", *_DATA, *_tuned(draft))


def _tuned(root: Path) -> Sequence[str]:
    """The studies' best values are parameters too."""
    studies, stages = read_params(Workspace(root)).tune, locked_stages(Workspace(root))
    return [f"tune@{key}" for key in studies if f"tune@{key}" in stages]


def _dvc(root: Path, verb: str, *words: str) -> None:
    done = subprocess.run(
        tool("dvc", "--wait-for-lock", verb, *words),
        cwd=root,
        env={"AWS_MAX_ATTEMPTS": "2", **child_environment()},
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        errors = [line for line in done.stderr.splitlines() if line.startswith("ERROR: ")]
        cause = errors[0].removeprefix("ERROR: ") if errors else f"exit status {done.returncode}"
        raise OutlinevecError(
            f"`dvc {verb}` failed ({cause:.300}); check the DVC remote with `outlinevec doctor`, "
            "and try again"
        )
