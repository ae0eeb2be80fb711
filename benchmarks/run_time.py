"""A first run and a run with nothing to do, each against one pass of the base over the sentences.

Usage: python benchmarks/run_time.py POSTS SCRATCH

POSTS is a folder of documents, and SCRATCH a folder that does not exist yet. A workspace with
eight of the posts is run first, untimed, so that the base has been used on this machine. Each
time is that of a whole process, from its start to its end.
"""

import json
import os
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

from outlinevec.corpus.shards import read_summary
from outlinevec.models.bases import find_base
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import read_params
from outlinevec_flows.runtime.processes import tool

ENCODE = """
import json, sys
from sentence_transformers import SentenceTransformer
# A base may be stored in bfloat16, which is many times slower on a processor that lacks it.
model = SentenceTransformer(sys.argv[1], model_kwargs={"dtype": "float32"})
model.encode(json.load(open(sys.argv[2])))
"""


def timed(command: list[str]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""

    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, used = time.monotonic(), cpu()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - start, cpu() - used


def new_workspace(folder: Path, posts: Path) -> list[str]:
    """Returns the command that runs it."""
    timed(tool("outlinevec_flows", "init", str(folder), "--source", str(posts)))
    return tool("outlinevec_flows", "-C", str(folder), "run")


def main(posts: Path, scratch: Path) -> None:
    import pyarrow.parquet as pq

    (few := scratch / "few").mkdir(parents=True)
    for number, post in enumerate(sorted(filter(Path.is_file, posts.rglob("*")))[:24:3]):
        shutil.copy(post, few / f"{number}-{post.name}")
    timed(new_workspace(scratch / "earlier", few))

    run = new_workspace((workspace := Workspace(scratch / "timed")).root, posts)
    times = {"first run": timed(run), "nothing to do": timed(run)}
    texts = pq.read_table(workspace.corpus / "sentences", columns=["text"])["text"].to_pylist()
    (listed := scratch / "sentences.json").write_text(json.dumps(texts))
    base = find_base(read_params(workspace).base_models[0], workspace.root)
    once, used = timed([sys.executable, "-c", ENCODE, str(base.folder), str(listed)])

    documents = read_summary(workspace.corpus).documents
    print(f"{documents} documents, {len(texts)} sentences, {base.name}, {os.cpu_count()} cores")
    print(f"sentence-transformers: {once:.0f} s, {used:.0f} s of CPU")
    for name, (wall, cpu) in times.items():
        print(f"{name}: {wall:.0f} s, {cpu:.0f} s of CPU, {wall / once:.2f} times")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*(Path(word).resolve() for word in sys.argv[1:]))
