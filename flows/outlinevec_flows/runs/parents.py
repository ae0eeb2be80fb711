"""Puts the model that a family trains on from in data/parents/, where DVC sees it."""

import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from outlinevec.errors import OutlinevecError
from outlinevec.models.loading import find_header
from outlinevec.storage import check_format, read_json, replacing, write_json
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params

FORMAT = 1
START, MODEL = "start.json", "model"


@dataclass(frozen=True)
class Start:
    """`origin` is the parent's folder or registry URI. The shares are those of `retrain`."""

    origin: str | None = None
    steps_share: float = 1.0
    learning_rate_share: float = 1.0
    new_share: float = 0.0
    new_documents: tuple[str, ...] = ()
    joined_weight: float | None = None  # which the parent has in the champion that it is a part of


def place_parent(workspace: Workspace, key: str, start: Start, model: Path | None) -> None:
    with replacing(workspace.parent(key)) as draft:
        write_json(draft / START, {"format": FORMAT, **asdict(start)})
        if model is not None:
            shutil.copytree(find_header(model).parent, draft / MODEL)


def reset_parents(workspace: Workspace, params: Params) -> None:
    """Leave only the parents that params.yaml names. A retraining then adds the champions."""
    for key, given in params.train.items():
        folder = workspace.root / Path(given.start_from).expanduser() if given.start_from else None
        try:
            place_parent(workspace, key, Start(given.start_from), folder)
        except OutlinevecError as error:
            raise OutlinevecError(f"{workspace.params}: train.{key}.start_from: {error}") from error


def read_start(workspace: Workspace, key: str) -> Start:
    stored = read_json(path := workspace.parent(key) / START)
    check_format(path, stored.pop("format"), FORMAT)
    return Start(**{**stored, "new_documents": tuple(stored["new_documents"])})
