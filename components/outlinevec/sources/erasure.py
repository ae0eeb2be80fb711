"""What a `forget` set out to erase. It is written before anything else, and removed last.

Searches and model loading consult it, so a `forget` takes effect with this one write.
"""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from outlinevec.errors import OutlinevecError
from outlinevec.storage import check_format, read_json, replacing, write_json
from outlinevec.workspace import Workspace

FORMAT = 1


@dataclass(frozen=True)
class Erasure:
    """`identities` name the documents, and `models` are the exact names of what learned them.

    The rest is what a second attempt could not work out again: the rows for the list of forgotten
    documents, the models' MLflow `runs`, DVC's hashes of the `outputs` that were made from the
    documents, and the environment `variables` that named a team's stores.
    """

    identities: list[str] = field(default_factory=list)
    models: list[str] = field(default_factory=list)
    marks: list[list[str]] = field(default_factory=list)
    runs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    failure: str | None = None  # why the last attempt stopped, unless it was killed


def record_file(workspace: Workspace) -> Path:
    return workspace.state / "erasure.json"


def pending(workspace: Workspace) -> Erasure | None:
    if not (path := record_file(workspace)).exists():
        return None
    try:
        stored = read_json(path)
    except OutlinevecError:
        if path.exists():
            raise
        return None  # it was finished just now
    check_format(path, stored.pop("format"), FORMAT)
    return Erasure(**stored)


def record(workspace: Workspace, erasure: Erasure) -> None:
    with replacing(record_file(workspace), durable=True) as draft:
        write_json(draft, {"format": FORMAT, **asdict(erasure)})


def require_none(workspace: Workspace) -> None:
    """For what reads the corpus, a snapshot or a working copy of a model."""
    if erasure := pending(workspace):
        raise OutlinevecError(explanation(erasure))


def explanation(erasure: Erasure) -> str:
    cause = f" ({erasure.failure})" if erasure.failure else ""
    return (
        f"a `forget` has not finished{cause}: its documents and the models that learned them are "
        "out of service, but a store may still hold them; `outlinevec forget --resume` completes it"
    )
