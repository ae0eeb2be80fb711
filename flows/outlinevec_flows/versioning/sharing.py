"""Stores equal large files once, as hard links. Every `hybrid` holds the base model's weights."""

import filecmp
import logging
import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from outlinevec.storage import replacing
from outlinevec.workspace import Workspace

log = logging.getLogger(__name__)

SMALLEST = 1 << 20


def share_weights(workspace: Workspace, smallest: int = SMALLEST) -> None:
    """The stores share nothing with the working copies, so writing to one harms no champion."""
    stores = workspace.root / ".dvc/cache", workspace.state / "artifacts"
    working_copies = workspace.models, workspace.data / "parents", workspace.index
    for folders in (stores, working_copies):
        try:
            _link_equal_files(folders, smallest)
        except OSError as error:  # not every file system has hard links
            log.warning("equal weights are stored more than once: %s", error)


def _link_equal_files(folders: Iterable[Path], smallest: int) -> None:
    alike: defaultdict[tuple[int, int], dict[int, list[Path]]] = defaultdict(dict)
    for folder in folders:
        for home, _, names in os.walk(folder):
            for name in names:
                if (state := os.lstat(f"{home}/{name}")).st_size >= smallest:
                    by_inode = alike[state.st_dev, state.st_size]
                    by_inode.setdefault(state.st_ino, []).append(Path(home, name))
    for by_inode in alike.values():
        distinct: list[Path] = []
        for paths in sorted(by_inode.values(), key=len, reverse=True):
            if twin := next((one for one in distinct if filecmp.cmp(one, paths[0], False)), None):
                for path in paths:
                    with replacing(path) as draft:
                        draft.hardlink_to(twin)
            else:
                distinct.append(paths[0])
