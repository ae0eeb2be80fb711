"""The files of data/prepared that every profile has: its header, and compressed JSON."""

import json
import lzma
from pathlib import Path
from typing import Any

from outlinevec.errors import OutlinevecError
from outlinevec.storage import check_format, read_json, write_bytes

FORMAT = 2
HEADER = "prepared.json"
_PRESET = 2  # the higher ones take 90 MB of memory, to save a tenth


def read_header(prepared: Path) -> dict[str, Any]:
    header = dict(read_json(prepared / HEADER))
    check_format(prepared, header["format"], FORMAT)
    return header


def write_packed(path: Path, value: object) -> None:
    """Every new document changes these files, and DVC then stores them again."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    write_bytes(path, lzma.compress(text.encode(), preset=_PRESET))


def read_packed(path: Path) -> Any:
    read_header(path.parent)
    try:
        return json.loads(lzma.decompress(path.read_bytes()))
    except FileNotFoundError as error:
        raise OutlinevecError(f"{path} is missing; `outlinevec run` builds it") from error
    except (lzma.LZMAError, ValueError) as error:
        raise OutlinevecError(f"{path} is damaged ({error}); delete it and run again") from error
