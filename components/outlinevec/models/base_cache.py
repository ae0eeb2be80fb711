"""What is made of a pretrained model alone, once for all of a user's workspaces.

It lies beside the Hugging Face cache, where `forget` does not look, so nothing that depends on a
corpus may be put here.
"""

import logging
import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from outlinevec.storage import remove_drafts, replacing

log = logging.getLogger(__name__)

Files = dict[str, bytes]
_Made = TypeVar("_Made")


def user_cache() -> Path:
    from huggingface_hub.constants import HF_ASSETS_CACHE

    return Path(HF_ASSETS_CACHE, f"outlinevec-{os.getuid()}")


def read_entry(folder: Path, read: Callable[[Files], _Made]) -> _Made | None:
    """None if it is absent or damaged."""
    with suppress(OSError, KeyError, ValueError, EOFError):
        return read({file.name: file.read_bytes() for file in folder.iterdir()})
    return None


def made_once(
    name: str, make: Callable[[], Files], read: Callable[[Files], _Made], spare: Path | None = None
) -> _Made:
    """`name` must change with what `make` gives. `spare` serves if the cache cannot be written."""
    folders = [entry := user_cache() / name, *filter(None, [spare])]
    with ExitStack() as held:
        with suppress(OSError):  # a read-only cache has no writer to wait for
            entry.parent.mkdir(0o700, parents=True, exist_ok=True)
            held.enter_context(FileLock(entry.with_name(f".{name}.lock")))
            remove_drafts(entry)
        for folder in folders:
            if (found := read_entry(folder, read)) is not None:
                return found
        files = make()
        for folder in folders:
            try:
                with replacing(folder) as draft:
                    draft.mkdir()
                    for file, content in files.items():
                        (draft / file).write_bytes(content)
                break
            except OSError as error:
                log.info("%s cannot be written (%s)", folder, error.strerror)
    return read(files)
