"""A module per stage. Each reads files and params, calls the library, and writes files.

dvc.yaml is written from their records, so a module here imports its libraries only when it runs.
"""

from importlib import import_module

from outlinevec.errors import OutlinevecError
from outlinevec_flows.versioning.graph import Stage

NAMES = (
    "ingest",
    "annotate",
    "validate",
    "prepare",
    "tune",
    "train",
    "join",
    "baselines",
    "evaluate",
    "coreference",
    "tagger",
    "promote",
)


def find_stage(name: str) -> Stage:
    if name not in NAMES:
        raise OutlinevecError(f"there is no stage {name!r}; use one of {', '.join(NAMES)}")
    stage: Stage = import_module(f"{__name__}.{name}").STAGE
    return stage


def all_stages() -> list[Stage]:
    return list(map(find_stage, NAMES))
