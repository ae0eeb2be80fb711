"""The time of one retraining, from the command's start to its end, and the bytes that DVC adds.

Usage: python benchmarks/night.py WORKSPACE POSTS COPY

WORKSPACE has had its first run, and has the folder `inbox` among its sources. It is left alone:
COPY is made from it and retrained once, untimed, so that its caches are those of this release.
Then the folder POSTS is copied into its inbox.
"""

import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

from outlinevec_flows.runtime.processes import tool


def retrain(workspace: Path) -> None:
    subprocess.run(tool("outlinevec_flows", "-C", str(workspace), "retrain", "--force"), check=True)


def cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def pushed(workspace: Path) -> dict[Path, int]:
    files = (workspace / "state" / "dvc-store").rglob("*")
    return {file: file.stat().st_size for file in files if file.is_file()}


def main(workspace: Path, posts: Path, copy: Path) -> None:
    retrain(shutil.copytree(workspace, copy, symlinks=True))
    shutil.copytree(posts, copy / "inbox", dirs_exist_ok=True)
    before, start, used = pushed(copy), time.monotonic(), cpu_seconds()
    retrain(copy)
    wall, cpu = time.monotonic() - start, cpu_seconds() - used
    new = sum(size for file, size in pushed(copy).items() if file not in before)
    print(f"{wall:.0f} s, {cpu:.0f} s of CPU, {new / 1e6:.1f} MB pushed")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*(Path(word).resolve() for word in sys.argv[1:]))
