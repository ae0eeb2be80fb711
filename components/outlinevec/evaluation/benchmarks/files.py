"""A benchmark's files, found by name whether they are plain, gzipped or in an archive."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from outlinevec.decoding import decode_text
from outlinevec.errors import OutlinevecError
from outlinevec.sources.files import read_path
from outlinevec.sources.found import Quarantined


class Absent(OutlinevecError):
    """A benchmark's folder is not there."""


def texts(folder: Path, pattern: str) -> Iterator[tuple[PurePosixPath, str]]:
    if not folder.is_dir():
        raise Absent(f"{folder.name} is not in data/benchmarks; `outlinevec data fetch` gets it")
    for item in read_path(folder):
        if isinstance(item, Quarantined):
            raise ValueError(f"{item.path}: {item.reason}")
        path = PurePosixPath(item.path.removesuffix(".gz"))
        if path.match(pattern):
            zipped = item.path.endswith(".gz")
            yield path, decode_text(gzip.decompress(item.content) if zipped else item.content)


def text(folder: Path, pattern: str) -> str:
    for _, content in texts(folder, pattern):
        return content
    raise ValueError(f"{pattern} is missing")


def lines(content: str) -> list[str]:
    """Split at line feeds only: sentences hold other characters that `splitlines` breaks at."""
    return [line.rstrip("\r") for line in content.split("\n") if line.strip()]


def table(folder: Path, pattern: str) -> list[list[str]]:
    """Split on tabs. These files have unpaired quotes, which a CSV reader would join rows over."""
    return [line.split("\t") for line in lines(text(folder, pattern))]


def records(content: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in lines(content)]
