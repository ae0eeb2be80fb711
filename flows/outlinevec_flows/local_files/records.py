"""Small records in state/ that can be done without: damage to one costs a warning."""

import logging
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from outlinevec.storage import check_format, write_json

log = logging.getLogger(__name__)

FORMAT = 1
Record = TypeVar("Record")


def read_record(path: Path, kind: type[Record]) -> Record | None:
    """None if it is absent or damaged."""
    try:
        content = path.read_bytes()
        stored = TypeAdapter(dict[str, Any]).validate_json(content)
        check_format(path, stored.pop("format"), FORMAT)
        return TypeAdapter(kind).validate_python(stored)
    except FileNotFoundError:
        return None
    except (ValidationError, KeyError):
        _warn_once(path)
        return None


@cache
def _warn_once(path: Path) -> None:
    log.warning("%s is damaged; it is passed over until it is written anew", path)


def write_record(path: Path, record: object) -> None:
    fields = TypeAdapter(type(record)).dump_python(record, mode="json")
    write_json(path, {"format": FORMAT, **fields})
