"""Stands in for the installed code among a stage's dependencies, since a workspace has none."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.metadata import packages_distributions, version
from pathlib import Path

from outlinevec.errors import OutlinevecError
from outlinevec.models.families import FAMILIES, MODELS, family, family_module
from outlinevec.storage import write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.versioning.graph import FINGERPRINTS, KEY, Stage
from outlinevec_flows.versioning.imports import Reached, reach

# These carry results or show them, so a new release of one is no reason to train again.
_CARRIERS = frozenset(
    (
        *("alembic", "boto3", "botocore", "distributed", "dvc", "filelock", "httpx", "mlflow"),
        *("prefect", "prefect_dask", "psutil", "rich", "sqlalchemy", "sqlmodel"),
    )
)
_distributions = cache(packages_distributions)


def digest(paths: Iterable[Path], *extras: object) -> str:
    """A hash of the files at and below `paths`, wherever those lie, and of `extras`."""
    total = hashlib.sha256(repr(extras).encode())
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if not file.is_dir():
                with file.open("rb") as stream:
                    total.update(file.name.encode() + hashlib.file_digest(stream, "md5").digest())
    return total.hexdigest()[:16]


def fingerprint(code: Reached, *extras: object) -> str:
    installed = {
        n for package in code.packages - _CARRIERS for n in _distributions().get(package, ())
    }
    # A local label such as +cpu names a build, not a release.
    releases = [(name, version(name).partition("+")[0]) for name in sorted(installed)]
    return digest(code.files, releases, *extras)


@cache
def reader_fingerprint() -> str:
    """Of the code that turns one file into its annotation."""
    return fingerprint(reach(["outlinevec.corpus.build"]))


def stage_code(stages: Sequence[Stage]) -> dict[str, Reached]:
    """What each fingerprint stands for, by its name."""
    users: dict[str, list[Stage]] = {}
    for stage in stages:
        for name in FAMILIES if stage.fingerprint == KEY else filter(None, [stage.fingerprint]):
            users.setdefault(name, []).append(stage)
    code = {}
    for name, sharing in users.items():
        # A stage that runs for each model, and is not a family's own, may load any of them.
        any_model = MODELS if any(stage.foreach for stage in sharing) else ()
        own = family(name) if name in FAMILIES else None
        keys = (name, *own.parts, *own.optional_parts) if own else any_model
        called = [*(stage.run.__module__ for stage in sharing), *map(family_module, keys)]
        code[name] = reach(called, map(family_module, MODELS))
    return code


def fingerprint_file(workspace: Workspace, name: str) -> Path:
    return workspace.root / FINGERPRINTS / name


def training_inputs(workspace: Workspace, key: str) -> list[Path]:
    """The data and the code that a family's training depends on."""
    return [workspace.prepared, workspace.pairs, fingerprint_file(workspace, key)]


def write_fingerprints(
    workspace: Workspace, params: Params, stages: Sequence[Stage], bases: Mapping[str, str]
) -> None:
    """`bases` has the revision of each base model that is at hand, which counts as code."""
    used = {key: bases.get(params.base_of(key) or "") for key in (*params.models, *params.join)}
    prepared = params.recurrent, sorted(params.splits.items())
    retried = digest(workspace.state.glob("retried.json"))  # see `updates/retrying.py`
    extras = {**used, "annotate": retried, "evaluate": bases, "prepare": prepared}
    if catalog := params.tagging.file(workspace):  # which may lie anywhere, so is no DVC dependency
        if not catalog.is_file():
            raise OutlinevecError(f"{workspace.params}: tagging.catalog: {catalog} is not a file")
        extras["tagger"] = digest([catalog], bases.get(params.base_models[0]))
    for name, code in stage_code(stages).items():
        parts = params.parts_of(name) if name in params.join else ()
        text = fingerprint(code, extras.get(name), *parts)
        write_text(fingerprint_file(workspace, name), text + "\n")
