"""Stands in for the installed code among a stage's dependencies, since a workspace has none."""

import hashlib
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

import outlinevec
from outlinevec.storage import write_text
from outlinevec.workspace import Workspace

_LIBRARY = Path(outlinevec.__file__).parent
_STAGES = Path(__file__).with_name("stages")

_READING = ("document.py", "limits.py", "tokens.py", "reading", "structure")
_TRAINING = ("corpus/examples.py", "corpus/vocabulary.py", "models", "training")
_CODE: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    # stage: (parts of the library, packages whose version changes the result)
    "annotate": (
        (*_READING, "corpus/build.py", "corpus/parse_cache.py", "corpus/shards.py"),
        ("unstructured", "lxml", "markdown-it-py", "pypdfium2", "sentencex", "charset-normalizer"),
    ),
    "validate": (("corpus/validation.py",), ("great-expectations",)),
    "prepare": (("tokens.py", "corpus", "evaluation/benchmarks"), ("gensim", "datasketch")),
    "tune": (_TRAINING, ("torch", "optuna")),
    "train": (_TRAINING, ("torch",)),
    "evaluate": ((*_TRAINING, "tokens.py", "evaluation"), ("torch", "scikit-learn", "bm25s")),
}


def digest(paths: Iterable[Path], *extras: object, pattern: str = "*") -> str:
    """A hash of the files at and below `paths`, wherever those lie, and of `extras`."""
    total = hashlib.sha256(repr(extras).encode())
    for path in paths:
        for file in sorted(path.rglob(pattern)) if path.is_dir() else [path]:
            if not file.is_dir():
                with file.open("rb") as stream:
                    total.update(file.name.encode() + hashlib.file_digest(stream, "md5").digest())
    return total.hexdigest()[:16]


def fingerprint(stage: str, *extras: object) -> str:
    parts, packages = _CODE[stage]
    paths = [_STAGES / f"{stage}.py", *(_LIBRARY / part for part in parts)]
    releases = [version(name).partition("+")[0] for name in packages]
    return digest(paths, *releases, *extras, pattern="*.py")


def write_fingerprints(workspace: Workspace) -> None:
    for stage in _CODE:
        write_text(workspace.data / "fingerprints" / stage, fingerprint(stage) + "\n")
