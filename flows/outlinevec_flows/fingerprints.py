"""Stands in for the installed code among a stage's dependencies, since a workspace has none."""

import hashlib
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path

import outlinevec
from outlinevec.models.families import FAMILIES, NETWORKS
from outlinevec.storage import write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.params import Params

_LIBRARY = Path(outlinevec.__file__).parent
_STAGES = Path(__file__).with_name("stages")

_READING = ("dialogues.py", "document.py", "limits.py", "tokens.py", "reading", "structure")
_PAIRS = ("corpus/pairs.py", "training/contrastive.py", "models/transformer.py")
_LOOP = (
    "models/embedder.py",
    *(f"training/{n}.py" for n in ("loop", "parents", "settings", "tuning")),
)
_NETWORKS = (
    "inputs",
    "targets",
    "layers",
    "packed_gru",
    "softmax",
    "network",
    "oov",
    "ours",
    "cse",
    "skip_thought",
)
_RECURRENT = (
    *("corpus/examples.py", "corpus/vocabulary.py", "models/recurrent.py", "models/families.py"),
    *(f"models/{name}.py" for name in _NETWORKS),
    *("training/recurrent.py", "training/batches.py", "training/held_out.py"),
    *("training/optimizers.py", "training/graphs.py"),
)
_STATIC = ("models/static.py", "training/static.py", "training/distillation.py")
_CODE: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    # stage or family: (parts of the library, packages whose version changes the result)
    "annotate": (
        (*_READING, "corpus/build.py", "corpus/parse_cache.py", "corpus/shards.py"),
        ("unstructured", "lxml", "markdown-it-py", "pypdfium2", "sentencex", "charset-normalizer"),
    ),
    "validate": (("corpus/validation.py",), ("great-expectations",)),
    "prepare": (("tokens.py", "corpus", "evaluation/benchmarks"), ("gensim", "datasketch")),
    **dict.fromkeys(NETWORKS, ((*_LOOP, *_RECURRENT), ("torch", "optuna"))),
    "static": ((*_LOOP, *_PAIRS, *_STATIC), ("torch", "optuna", "tokenizers")),
    "transformer": (
        (*_LOOP, *_PAIRS, "training/transformer.py"),
        ("torch", "optuna", "sentence-transformers", "transformers"),
    ),
    "hybrid": (("training/hybrid.py",), ("sentence-transformers",)),
    "coreference": ((*_READING, "models", "corpus/text_table.py", "coreference"), ("torch",)),
    "evaluate": (("tokens.py", "models", "evaluation"), ("torch", "scikit-learn", "bm25s")),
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


def fingerprint(name: str, *extras: object) -> str:
    parts, packages = _CODE[name]
    stages = ("tune", "train", "../studies", "../learners") if name in FAMILIES else (name,)
    paths = [*(_STAGES / f"{stage}.py" for stage in stages), *(_LIBRARY / part for part in parts)]
    releases = [version(package).partition("+")[0] for package in packages]
    return digest(paths, *releases, *extras, pattern="*.py")


def fingerprint_file(workspace: Workspace, name: str) -> Path:
    return workspace.data / "fingerprints" / name


def training_inputs(workspace: Workspace, key: str) -> list[Path]:
    """The data and the code that a family's training depends on."""
    return [workspace.prepared, workspace.pairs, fingerprint_file(workspace, key)]


def write_fingerprints(workspace: Workspace, params: Params, bases: Mapping[str, str]) -> None:
    """`bases` has the revision of each base model that is at hand, which counts as code."""
    used = {key: bases.get(params.base_of(key) or "") for key in params.models}
    for name in _CODE:
        extra = bases if name == "evaluate" else used.get(name)
        write_text(fingerprint_file(workspace, name), fingerprint(name, extra) + "\n")
