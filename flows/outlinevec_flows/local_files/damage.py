"""Finds the file behind an error that no reader foresaw, and says how to get it back.

It looks only at what cannot be opened at all, which is what a crash or a full disk leaves.
"""

import json
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from outlinevec.storage import database_damage
from outlinevec.workspace import Workspace

_NAMED = 3
_CACHE = "delete {}, a cache that is filled again"
_OUTPUT = "delete {}, and `outlinevec run` makes it again"
# Each of these is remade whole, so it is the whole that must go.
_REMEDIES = {
    "data/manifest.jsonl": "`outlinevec ingest` writes it again",
    **dict.fromkeys(("data/corpus", "data/prepared", "data/pairs", "data/parents/*"), _OUTPUT),
    **dict.fromkeys(("models/*", "reports/*.json", "reports/*/*.json"), _OUTPUT),
    "state/learned.json": "delete it, and the next retraining is a whole run",
    "state/index": "delete {}, and the next search builds it again",
    **dict.fromkeys(("state/vectors/*", "state/distilled/*", "state/rerankers/*"), _CACHE),
}


def explanation(workspace: Workspace, error: Exception) -> str | None:
    """The system's own errors, such as a full disk, need none."""
    if (isinstance(error, OSError) and error.strerror) or not workspace.params.exists():
        return None
    found = list(islice(damaged_files(workspace), _NAMED))
    return f"{' | '.join(found)} (it stopped with {type(error).__name__})" if found else None


def damaged_files(workspace: Workspace) -> Iterator[str]:
    """A line for each, with its remedy. The registry and the catalog have checks of their own."""
    for pattern, remedy in _REMEDIES.items():
        for whole in sorted(workspace.root.glob(pattern)):
            for path in sorted(whole.rglob("*")) if whole.is_dir() else [whole]:
                if not whole.name.startswith(".") and (cause := _damage(path)):  # not a draft
                    what = "it" if path == whole else whole
                    yield f"{path} is damaged ({cause:.100}); {remedy.format(what)}"
                    break


def _damage(path: Path) -> str | None:
    if path.suffix not in (*_OPENERS, ".db") or not path.is_file():
        return None
    if path.suffix == ".db":  # an empty one is a new cache
        return database_damage(path) if path.stat().st_size else None
    try:
        _OPENERS[path.suffix](path)
    except (FileNotFoundError, PermissionError, MemoryError):  # which say nothing of what it holds
        return None
    except (ValueError, EOFError, OSError) as error:
        return str(error).partition("\n")[0]
    return None


def _json_lines(path: Path) -> None:
    for line in path.read_bytes().splitlines() or [b""]:
        json.loads(line)


def _array(path: Path) -> None:
    from numpy.lib.format import open_memmap

    open_memmap(path, "r")


def _parquet(path: Path) -> None:
    import pyarrow.parquet

    pyarrow.parquet.read_metadata(path)


def _arrow(path: Path) -> None:
    import pyarrow

    pyarrow.ipc.open_file(pyarrow.memory_map(str(path)))


def _tensors(path: Path) -> None:
    from safetensors import SafetensorError, safe_open

    try:
        safe_open(path, "numpy")
    except SafetensorError as error:
        raise ValueError(str(error)) from error


_OPENERS: dict[str, Callable[[Path], object]] = {
    ".json": lambda path: json.loads(path.read_bytes()),
    ".jsonl": _json_lines,
    ".npy": _array,
    ".parquet": _parquet,
    ".arrow": _arrow,
    ".safetensors": _tensors,
}
