"""How long `similar` takes: as a whole command, and in a process that keeps the index open.

Usage: python benchmarks/similar_time.py WORKSPACE FILE...

The second is what the server, the page and the MCP tool take. Both include reading the file.
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from outlinevec.index.scope import Scope
from outlinevec.index.similar import find_similar
from outlinevec.searching import current_index
from outlinevec.structure.files import annotate_content
from outlinevec.workspace import Workspace

RUNS = 5


def median_seconds(work: Callable[[], object]) -> float:
    """After one run that is not counted."""
    seconds = []
    for _ in range(1 + RUNS):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:])


def ask(workspace: Workspace, file: Path) -> None:
    asked = annotate_content(file.read_bytes(), file.name)
    find_similar(current_index(workspace), asked, 10, Scope())


def main(workspace: Workspace, files: list[Path]) -> None:
    header = current_index(workspace).header
    print(f"{header.key}, {header.documents} documents, {header.passages} passages")
    for file in files:
        words = [sys.executable, "-m", "outlinevec_flows", "-C", str(workspace.root), "similar"]
        command = partial(subprocess.run, [*words, str(file)], check=True, capture_output=True)
        whole, kept_open = median_seconds(command), median_seconds(partial(ask, workspace, file))
        print(f"{file.name}: {whole:.2f} s as a command, {kept_open:.2f} s with the index open")


if __name__ == "__main__":
    main(Workspace.at(sys.argv[1]), list(map(Path, sys.argv[2:])))
