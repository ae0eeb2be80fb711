"""Time and peak memory of ingest and annotate, for a folder of documents and for a tenth of it.

Usage: python benchmarks/scaling.py FOLDER
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from outlinevec_flows.runtime.processes import tool
from outlinevec_flows.workspace.creation import create_workspace


def resident_bytes(process: psutil.Process) -> int:
    total = 0
    with suppress(psutil.NoSuchProcess):  # a worker may end between two looks
        for member in (process, *process.children(recursive=True)):
            total += member.memory_info().rss
    return total


def measure(folder: Path, files: list[Path]) -> tuple[float, int]:
    """Seconds, and the most memory that all the processes held together."""
    with tempfile.TemporaryDirectory() as scratch:
        for file in files:
            link = Path(scratch, "documents", file.relative_to(folder))
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(file)
        workspace = create_workspace(Path(scratch, "w"), "own", [f"{scratch}/documents"])
        start, peak = time.perf_counter(), 0
        for stage in ("ingest", "annotate"):
            command = tool("outlinevec_flows", "stage", stage)
            process = psutil.Popen(command, cwd=workspace.root)
            while process.poll() is None:
                peak = max(peak, resident_bytes(process))
                time.sleep(0.1)
            if process.returncode:
                raise subprocess.CalledProcessError(process.returncode, command)
        return time.perf_counter() - start, peak


def main(folder: Path) -> None:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    results = {len(part): measure(folder, part) for part in (files[::10], files)}
    for count, (seconds, peak) in results.items():
        print(f"{count:>6} files  {seconds:6.1f} s  {peak / 2**20:5.0f} MB")
    (small_time, small_peak), (full_time, full_peak) = results.values()
    print(f"time × {full_time / small_time:.1f}, peak memory × {full_peak / small_peak:.2f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
