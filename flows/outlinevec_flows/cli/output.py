"""How commands print a user's text, and where they refuse to write."""

import codecs
import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import typer

from outlinevec.errors import OutlinevecError
from outlinevec_flows.runtime.console import UNSAFE


def _encoding() -> str:
    return codecs.lookup(sys.stdout.encoding or "utf-8").name


def json_line(value: object) -> str:
    line = json.dumps(value, ensure_ascii=_encoding() != "utf-8")
    return UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def print_lines(lines: Iterable[str]) -> None:
    if text := "\n".join(lines):
        typer.echo(text.encode(_encoding(), "backslashreplace").decode(_encoding()))


def refuse_overwriting(option: str, out: Path | None, inputs: Iterable[Path]) -> None:
    if out and out.exists() and (not out.is_file() or out.resolve() in map(Path.resolve, inputs)):
        raise OutlinevecError(f"{option} will not overwrite {out}; name another file")


def in_columns(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
