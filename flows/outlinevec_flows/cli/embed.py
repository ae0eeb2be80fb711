"""`outlinevec embed`: a vector for each line of a file."""

import re
from pathlib import Path
from typing import Annotated

import typer

import outlinevec
from outlinevec.errors import OutlinevecError, UnreadableDocument


def embed(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="One text per line.")],
    out: Annotated[Path, typer.Option(metavar="X.npy", help="Where the vectors go.")],
    model: Annotated[
        str, typer.Option(help="A folder, a family's key, `champion` or an MLflow URI.")
    ] = "champion",
) -> None:
    """Write one row per input line, in order."""
    import numpy as np

    from outlinevec.storage import replacing

    if out.is_dir() or out.resolve() == file.resolve():
        raise OutlinevecError(f"--out {out} is a folder or the input; name a new .npy file")
    lines = _read_lines(file)
    vectors = outlinevec.load(model, workspace=context.obj).encode(lines)
    with replacing(out) as draft, draft.open("wb") as stream:
        np.save(stream, vectors)
    typer.echo(f"Wrote {len(vectors)} vectors of size {vectors.shape[1]} to {out}")


def _read_lines(file: Path) -> list[str]:
    from outlinevec.reading.decoding import decode_text

    try:
        text = decode_text(file.read_bytes())
    except UnreadableDocument as error:
        raise OutlinevecError(f"{file}: {error}; give a text file") from error
    # Not `splitlines`, which also breaks at form feeds and U+2028 and would shift the rows.
    lines = re.split(r"\r\n|\r|\n", text)
    return lines if lines[-1] else lines[:-1]
