"""An index on disk. An edition is a folder that never changes; a header names the current one.

A reader therefore sees one model's vectors with that model, whatever a writer is doing.
"""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from outlinevec.errors import OutlinevecError
from outlinevec.index.settings import Stored
from outlinevec.models import embedder
from outlinevec.storage import check_format, read_json, write_json

FORMAT = 4
# A read-only workspace cannot build its index again. These lack only fields that have a default.
_EARLIER = (1, 2, 3)
RECIPE = 1  # raised when the same model gives a text another vector, so that none is reused
HEADER, MODEL = "index.json", "model"
NO_MODEL, WORDS = "", "words"  # the `model` and the `key` of an edition that has no vectors

_TEXT, _NUMBER = pa.string(), pa.int32()
SCHEMAS = {
    "documents": pa.schema(
        {
            **dict.fromkeys(("document", "source", "title", "url", "date", "marking"), _TEXT),
            "day": _NUMBER,  # the date's ordinal, or 0
            "digest": _TEXT,  # of all that its vectors depend on
            "rows": _NUMBER,
        }
    ),
    "sentences": pa.schema({"role": _TEXT, "text": _TEXT, "headings": pa.list_(_TEXT)}),
    "spans": pa.schema({"rows": _NUMBER}),  # how many sentences each passage has
}


@dataclass(frozen=True)
class Edition:
    """`name` is its folder's. `model` and `corpus` change when those do."""

    name: str
    model: str
    corpus: str
    key: str
    dimension: int
    documents: int
    sentences: int
    units: list[Stored] = field(default_factory=lambda: ["sentence"])  # that can be searched
    without: str | None = ""  # the digest of the documents that it leaves out, if that is known
    recipe: int = 0


def layer(folder: Path, stored: Stored) -> Path:
    """Where an edition has that unit's vectors, words and list of documents."""
    return folder if stored == "sentence" else folder / "passages"


def model_version(folder: Path, edition: Edition) -> str:
    """The exact name of the model that it has a copy of."""
    if edition.model == NO_MODEL:
        return WORDS
    named: str | None = read_json(folder / MODEL / embedder.HEADER).get("version")
    return named or embedder.version_name(edition.key, edition.model)


def read_edition(index: Path) -> Edition | None:
    if not (path := index / HEADER).exists():
        return None
    try:
        stored = dict(read_json(path))
        if (found := stored.pop("format", None)) not in _EARLIER:
            check_format(path, found, FORMAT)
        return Edition(**stored)
    except (TypeError, ValueError) as error:
        raise damaged(index, error) from error


def publish(index: Path, edition: Edition) -> None:
    write_json(index / HEADER, {"format": FORMAT, **asdict(edition)})


def damaged(index: Path, error: Exception) -> OutlinevecError:
    return OutlinevecError(
        f"the index in {index} is damaged ({error!s:.200}); delete it, and the next search "
        "builds it again"
    )


def table_writer(folder: Path, name: str) -> Any:
    return pa.ipc.new_file(str(folder / f"{name}.arrow"), SCHEMAS[name])


def map_table(folder: Path, name: str) -> Any:
    """A column that the file lacks is all nulls."""
    table = pa.ipc.open_file(pa.memory_map(str(folder / f"{name}.arrow"))).read_all()
    return pa.concat_tables([table, SCHEMAS[name].empty_table()], promote_options="default")
