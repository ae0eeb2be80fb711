"""A small blog's workspace, night after night: its size on disk, with hard links counted once.

python benchmarks/disk_use.py POSTS WORKSPACE

The last posts of the folder, by name, are held back. Each night adds some, and forces a retraining.
"""

import argparse
import json
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path


def outlinevec(*words: str | Path) -> str:
    command = [sys.executable, "-m", "outlinevec_flows", *words]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def megabytes(root: Path) -> Counter[str]:
    """By folder, in blocks as `du` counts them."""
    seen, sizes = set[int](), Counter[str]()
    for path in sorted(root.rglob("*")):
        if (state := path.lstat()).st_ino not in seen:
            seen.add(state.st_ino)
            sizes["/".join(path.relative_to(root).parts[:2])] += state.st_blocks * 512
    return Counter({name: round(size / 1e6, 1) for name, size in sizes.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", type=Path)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--nights", type=int, default=6)
    parser.add_argument("--each", type=int, default=2, help="new posts a night")
    given = parser.parse_args()
    root, blog = given.workspace, given.workspace.with_name(f"{given.workspace.name}-blog")
    posts = sorted(path for path in given.posts.rglob("*.md"))
    blog.mkdir(parents=True)

    before, first = Counter[str](), len(posts) - given.nights * given.each
    for night in range(given.nights + 1):
        end = first + night * given.each
        for number in range(end - given.each if night else 0, end):
            shutil.copy(posts[number], blog / f"{number}-{posts[number].name}")
        if not night:
            outlinevec("init", root, "--source", blog)
        outcome = json.loads(outlinevec("-C", root, "retrain", "--force", "--json"))
        now = megabytes(root)
        changed = {n: round(now[n] - before[n], 1) for n in now if abs(now[n] - before[n]) > 0.25}
        total = f"{now.total():.1f} MB ({now.total() - before.total():+.1f})"
        print(f"night {night}, {end} posts, {outcome['status']}: {total} {changed}", flush=True)
        before = now


if __name__ == "__main__":
    main()
