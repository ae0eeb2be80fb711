"""Closes a workspace to other users of the machine.

Only the top folders are closed. Files below them keep the modes that the umask gives, so a
workspace that its owner has shared with `chmod` stays shared as it grows.
"""

import stat
from pathlib import Path

from outlinevec.errors import OutlinevecError
from outlinevec.workspace import Workspace
from outlinevec_flows.config.sources import LISTED

CONTENTS = ("data", "models", "reports", "state")
_OTHERS_RIGHTS = stat.S_IRWXG | stat.S_IRWXO


def serves_other_ends(root: Path) -> bool:
    """As a home folder or /tmp does."""
    return Path.home().is_relative_to(root) or bool(root.stat().st_mode & stat.S_ISVTX)


def make_private(workspace: Workspace) -> list[str]:
    """A root that serves other ends keeps its own mode."""
    root = workspace.root
    for name in CONTENTS:
        (root / name).mkdir(exist_ok=True)
    places = [root / name for name in (*CONTENTS, ".dvc", LISTED)]
    if not serves_other_ends(root):
        places.append(root)
    shared = [place for place in places if place.exists() and place.stat().st_mode & _OTHERS_RIGHTS]
    try:
        for place in shared:
            place.chmod(place.stat().st_mode & ~_OTHERS_RIGHTS)
    except PermissionError as error:
        raise OutlinevecError(
            f"only its owner can make {error.filename} private; have them run `outlinevec upgrade`"
        ) from error
    return ["the workspace is now private to its owner"] if shared else []


def restore_folders(workspace: Workspace) -> None:
    """One that was deleted comes back as private, or as shared, as state/ is."""
    for name in CONTENTS:
        if not (folder := workspace.root / name).exists():
            folder.mkdir(stat.S_IMODE(workspace.state.stat().st_mode), exist_ok=True)
