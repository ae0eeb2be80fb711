"""Compressed JSON, for the files that every new document changes and DVC therefore stores again."""

import json
import lzma
from pathlib import Path
from typing import Any

from outlinevec.errors import OutlinevecError
from outlinevec.storage import write_bytes

_PRESET = 2  # the higher ones take 90 MB of memory, to save a tenth


def write_packed(path: Path, value: object) -> None:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    write_bytes(path, lzma.compress(text.encode(), preset=_PRESET))


def read_packed(path: Path) -> Any:
    try:
        return json.loads(lzma.decompress(path.read_bytes()))
    except FileNotFoundError as error:
        raise OutlinevecError(f"{path} is missing; `outlinevec run` builds it") from error
    except (lzma.LZMAError, ValueError) as error:
        raise OutlinevecError(f"{path} is damaged ({error}); delete it and run again") from error
