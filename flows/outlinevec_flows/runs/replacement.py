"""Remembers that what a `forget` deleted has not been made again yet."""

from pathlib import Path
from typing import Literal

from outlinevec.sources import erasure
from outlinevec.workspace import Workspace

Owed = Literal["corpus", "models"]


def _marker(workspace: Workspace, what: Owed) -> Path:
    return workspace.state / f"replace-{what}.pending"


def owe(workspace: Workspace, what: Owed) -> None:
    _marker(workspace, what).touch()


def is_owed(workspace: Workspace, what: Owed) -> bool:
    return _marker(workspace, what).exists()


def settle(workspace: Workspace, *, models: bool = True) -> None:
    """Once the corpus and the index are there, and new `models` have been before the gate."""
    _marker(workspace, "corpus").unlink(missing_ok=True)
    if models:
        _marker(workspace, "models").unlink(missing_ok=True)


def unfinished(workspace: Workspace) -> list[str]:
    """What `status` says of a `forget` that is at work, was interrupted or failed."""
    if pending := erasure.pending(workspace):
        return [erasure.explanation(pending)]
    if is_owed(workspace, "models"):
        lacking = "the models that `forget` deleted are not replaced yet"
    elif is_owed(workspace, "corpus"):
        lacking = "the corpus that `forget` deleted is not built again yet"
    else:
        return []
    return [f"{lacking}; `outlinevec forget --resume` or the next retraining does that"]
