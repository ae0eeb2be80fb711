"""The next command to try, written so that it works as pasted."""

import shlex
import shutil
import sys
from pathlib import Path


def command(workspace: Path, *words: str) -> str:
    found = shutil.which("outlinevec")
    program = "outlinevec" if found and Path(found) == Path(sys.argv[0]) else sys.argv[0]
    where = [] if workspace.resolve() == Path.cwd() else ["-C", str(workspace)]
    return shlex.join([program, *where, *words])
