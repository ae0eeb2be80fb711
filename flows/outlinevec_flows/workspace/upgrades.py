"""Brings a workspace's generated files up to this release, and keeps its user's edits.

The workspace records the text that was last generated for each file, which tells an edit from an
older release's line. The record is written last, so an upgrade that was killed is done again.
"""

import logging
import os
import shutil
from datetime import UTC, datetime
from json import detect_encoding
from pathlib import Path

from filelock import FileLock
from ruamel.yaml.error import YAMLError

from outlinevec.errors import OutlinevecError
from outlinevec.storage import check_format, read_json, replacing, write_json, write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.config.credentials import move_secret_sources
from outlinevec_flows.config.params import read_params
from outlinevec_flows.local_files.gitignore import write_gitignore
from outlinevec_flows.local_files.privacy import restore_folders
from outlinevec_flows.versioning import git
from outlinevec_flows.versioning.snapshots import GENERATED
from outlinevec_flows.workspace.merging import merge_yaml
from outlinevec_flows.workspace.migrations import migrate
from outlinevec_flows.workspace.templates import generated_files

log = logging.getLogger(__name__)

FORMAT = 1


def write_record(workspace: Workspace, files: dict[str, str]) -> None:
    write_json(workspace.root / GENERATED, {"format": FORMAT, "files": files})


def record_first_release(workspace: Workspace) -> list[str]:
    """A migration. The first release left no record, so this is the one that it would have left."""
    if not (workspace.root / GENERATED).exists():
        write_record(workspace, read_json(Path(__file__).with_name("first_release.json"))["files"])
    return []


def upgrade(workspace: Workspace) -> list[str]:
    """Log and return a line for each change."""
    with FileLock(workspace.state / "upgrade.lock"):
        changes = git.ensure_repository(workspace)  # first, since what follows may use DVC
    for change in changes:
        log.info("upgrade: %s", change)
    return [*changes, *migrate(workspace), *_update_files(workspace), *secure(workspace)]


def secure(workspace: Workspace) -> list[str]:
    """What must follow each edit of the sources."""
    with FileLock(workspace.state / "upgrade.lock"):
        changes = move_secret_sources(workspace)
        restore_folders(workspace)
        places = [source.location(workspace) for source in read_params(workspace).sources]
        ignored = write_gitignore(workspace, [Path(os.path.normpath(place)) for place in places])
        git.commit_first(workspace)
    for change in changes:
        log.warning("%s", change)
    return [*changes, ".gitignore: updated"] if ignored else changes


def _update_files(workspace: Workspace) -> list[str]:
    current = generated_files()
    if _recorded(workspace) == current:
        return []
    with FileLock(workspace.state / "upgrade.lock"):
        earlier = _recorded(workspace)
        backups = workspace.state / "upgrades" / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}"
        changes = [
            f"{name}: {change}"
            for name, text in current.items()
            if text != earlier.get(name)
            and (
                change := update_file(
                    workspace.root / name, earlier.get(name), text, backups / name
                )
            )
        ]
        write_record(workspace, current)
    for change in changes:
        log.info("upgrade: %s", change)
    if backups.exists():
        log.info("upgrade: the earlier files are in %s", backups)
    return changes


def _recorded(workspace: Workspace) -> dict[str, str]:
    if not (path := workspace.root / GENERATED).exists():
        return {}
    stored = read_json(path)
    check_format(path, stored.get("format"), FORMAT)
    return dict(stored["files"])


def update_file(path: Path, old: str | None, new: str, backup: Path) -> str | None:
    if not path.exists():
        write_text(path, new)
        return "added"
    content, conflicts = path.read_bytes(), list[str]()
    try:
        own = content.decode(detect_encoding(content)).replace("\r\n", "\n")
        if own in (old, new):
            text = new
        elif old is not None and path.suffix == ".yaml":
            text, conflicts = merge_yaml(old, new, own)
        else:
            text, conflicts = own, ["the whole file"]
    except (YAMLError, UnicodeDecodeError) as error:
        cause = " ".join(str(error).split())
        raise OutlinevecError(f"{path} cannot be upgraded ({cause:.200}); correct it") from error
    said = []
    if text != own:
        backup.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, f"{backup}.old")  # DVC would read any file that is named dvc.yaml
        with replacing(path, durable=True) as draft:
            draft.write_bytes(text.encode())
            shutil.copymode(path, draft)  # configs/sources.yaml may be private
        said.append("updated" if own == old else "updated, with your edits kept")
    if conflicts:
        said.append(f"left as you wrote it, though this release changes it: {', '.join(conflicts)}")
    return "; ".join(said) or None
