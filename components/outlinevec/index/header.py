"""`index.json`, which names the one folder that holds the index. That folder never changes.

A reader therefore sees one model's vectors with that model, whatever a writer is doing.
"""

from dataclasses import asdict, dataclass
from pathlib import Path

from outlinevec.errors import OutlinevecError
from outlinevec.models import embedder
from outlinevec.storage import check_format, read_json, write_json

FORMAT = 8  # also raised when the same corpus and model would give other rows or vectors
HEADER, MODEL = "index.json", "model"
NO_MODEL, WORDS = "", "words"  # the `model` and the `key` of an index that has no vectors


@dataclass(frozen=True)
class Header:
    """`name` is the folder's. `model` and `corpus` change when those do."""

    name: str = ""
    model: str = NO_MODEL
    corpus: str = ""
    without: str | None = ""  # the digest of the documents that it leaves out, if that is known
    key: str = WORDS
    dimension: int = 0
    documents: int = 0
    passages: int = 0

    def model_version(self, index: Path) -> str:
        """The exact name of the model that it has a copy of."""
        if self.model == NO_MODEL:
            return WORDS
        named: str | None = read_json(index / self.name / MODEL / embedder.HEADER).get("version")
        return named or embedder.version_name(self.key, self.model)


def read_header(index: Path) -> Header | None:
    """An index of an earlier format counts as none, and so is built again."""
    if not (path := index / HEADER).exists():
        return None
    try:
        stored = dict(read_json(path))
        if (found := stored.pop("format", None)) in range(FORMAT):
            return None
        check_format(path, found, FORMAT)
        return Header(**stored)
    except (TypeError, ValueError) as error:
        raise damaged(index, error) from error


def write_header(index: Path, header: Header) -> None:
    write_json(index / HEADER, {"format": FORMAT, **asdict(header)})


def damaged(index: Path, error: Exception) -> OutlinevecError:
    return OutlinevecError(
        f"the index in {index} is damaged ({error!s:.200}); delete it, and the next search "
        "builds it again"
    )
