"""A first run and a run with nothing to do, each against one pass of the base over the sentences.

Usage: python benchmarks/run_time.py POSTS SCRATCH [COUNT]

POSTS is a folder of documents, of which COUNT are drawn (350 unless given). SCRATCH is a folder
that does not exist yet. The base is saved once first, untimed, so that it has been used on this
machine. Each time is that of a whole process, from its start.
"""

import json
import os
import random
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

from outlinevec.corpus.shards import read_summary
from outlinevec.loading import unadapted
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
    """Seconds on the clock, and of CPU. The command's log is printed with the clock."""

    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, used = time.monotonic(), cpu()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        for line in process.stderr or ():
            print(f"{time.monotonic() - start:5.0f} s  {line.decode():.100}".rstrip(), flush=True)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.monotonic() - start, cpu() - used


def main(posts: Path, scratch: Path, count: int = 350) -> None:
    import pyarrow.parquet as pq

    (drawn := scratch / "posts").mkdir(parents=True)
    files = random.Random(0).sample(sorted(filter(Path.is_file, posts.rglob("*"))), count)
    for number, post in enumerate(files):
        shutil.copy(post, drawn / f"{number}-{post.name}")
    workspace = Workspace(scratch / "workspace")
    timed(tool("outlinevec_flows", "init", str(workspace.root), "--source", str(drawn)))
    base = find_base(read_params(workspace).base_models[0], workspace.root, download=True)
    unadapted(base).load_whole().save(scratch / "base")

    run = tool("outlinevec_flows", "-C", str(workspace.root), "run")
    times = {"first run": timed(run), "nothing to do": timed(run)}
    texts = pq.read_table(workspace.corpus / "sentences", columns=["text"])["text"].to_pylist()
    (listed := scratch / "sentences.json").write_text(json.dumps(texts))
    once, used = timed([sys.executable, "-c", ENCODE, str(base.folder), str(listed)])

    documents = read_summary(workspace.corpus).documents
    print(f"{documents} documents, {len(texts)} sentences, {base.name}, {os.cpu_count()} cores")
    print(f"sentence-transformers: {once:.0f} s, {used:.0f} s of CPU")
    for name, (wall, cpu) in times.items():
        print(f"{name}: {wall:.0f} s, {cpu:.0f} s of CPU, {wall / once:.2f} times")


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), *map(int, sys.argv[3:]))
