"""CPU time, peak memory and new bytes of the corpus's stages, at first and after one new post.

Usage: python benchmarks/growth.py FOLDER [DOCUMENTS ...]    (5000 and 50000 unless given)

The posts are generated, and put into the parse cache as if they had been read: reading costs the
same for each new document, and scaling.py measures it.
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, models, pre_tokenizers

from outlinevec.document import Annotation, Dependency, Sentence
from outlinevec.models.static.embedder import StaticEmbedder
from outlinevec.sources.manifest import Entry, write_manifest
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import read_params
from outlinevec_flows.runtime.processes import tool
from outlinevec_flows.updates.annotation import parse_cache
from outlinevec_flows.workspace.creation import create_workspace

SENTENCES, WORDS, DIMENSION = 10, 14, 384
_LETTERS = str.maketrans("0123456789", "aeioklmnrs")
STEPS = {
    **{name: ("stage", name) for name in ("annotate", "validate", "prepare")},
    "index": ("search", "--refresh", "--limit", "1", "wa"),
}
# A child's peak starts at its parent's size, so a small process stands between.
_MEASURED = """import os, subprocess, sys
_, status, used = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
sys.exit(bool(status))"""


def word(rank: int) -> str:
    return f"w{rank}".translate(_LETTERS)


def post(number: int) -> tuple[Entry, Annotation]:
    """Its words follow Zipf's law, so the vocabulary grows with the corpus. It has two links."""
    rng = np.random.default_rng(number)
    ranks = rng.zipf(1.3, (SENTENCES + 1, WORDS)).tolist()
    title, *texts = (" ".join(map(word, row)) + "." for row in ranks)
    rows = [Sentence(0, title, "title"), *(Sentence(n, t, "body") for n, t in enumerate(texts, 1))]
    edges = [Dependency(s.index, "title", title, 0) for s in rows[1:]]
    edges += [Dependency(s.index + 1, "window-1", s.text, s.index) for s in rows[:-1]]
    for target, earlier in enumerate(rng.integers(number + 1, size=2).tolist(), 1):
        edges.append(Dependency(target, "link", "see also", None, f"{earlier}.md"))
    digest = hashlib.sha256(repr(rows).encode()).hexdigest()
    entry = Entry(f"posts/{number}.md", digest, "posts", f"{number}.md", None, "2026-01-01")
    return entry, Annotation(title, tuple(rows), tuple(edges))


def add_posts(workspace: Workspace, entries: list[Entry], count: int) -> None:
    cache = parse_cache(workspace, read_params(workspace))
    for entry, annotation in map(post, range(len(entries), len(entries) + count)):
        cache.put(entry, annotation)
        entries.append(entry)
    write_manifest(workspace.manifest, entries)


def add_model(workspace: Workspace) -> None:
    """Random vectors take as long as trained ones."""
    tokenizer = Tokenizer(models.WordLevel({word(n): n for n in range(20_000)}, word(0)))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    table = np.random.default_rng(0).normal(size=(20_000, DIMENSION)).astype(np.float32)
    StaticEmbedder(tokenizer, table, "none").save(workspace.models / "random")
    with workspace.params.open("a") as params:
        params.write("\nsearch:\n  model: models/random\n")


def run(workspace: Workspace, words: tuple[str, ...]) -> tuple[float, float]:
    """CPU seconds, and megabytes at the peak."""
    command = [sys.executable, "-c", _MEASURED, *tool("outlinevec_flows", *words)]
    variables = {**os.environ, "OMP_NUM_THREADS": "1"}  # an idle thread spins, which would count
    done = subprocess.run(command, cwd=workspace.root, env=variables, capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode())
    seconds, megabytes = map(float, done.stdout.split())
    return seconds, megabytes


def stored(workspace: Workspace) -> dict[bytes, int]:
    """The size of each file that DVC would keep, by its hash."""
    folders = workspace.corpus, workspace.prepared, workspace.pairs
    files = (file for folder in folders for file in folder.rglob("*") if file.is_file())
    return {hashlib.sha256(file.read_bytes()).digest(): file.stat().st_size for file in files}


def measure(folder: Path, documents: int) -> None:
    (folder / "posts").mkdir(parents=True)
    workspace, entries = create_workspace(folder / "w", "own", [f"{folder}/posts"]), list[Entry]()
    add_model(workspace)
    before: dict[bytes, int] = {}
    for label, count in (("first", documents), ("one more", 1)):
        add_posts(workspace, entries, count)
        for name, words in STEPS.items():
            seconds, peak = run(workspace, words)
            print(
                f"{documents:>7} {label:<9} {name:<9} {seconds:6.1f} s {peak:6.0f} MB", flush=True
            )
        now = stored(workspace)
        new = sum(size for digest, size in now.items() if digest not in before)
        print(f"{documents:>7} {label:<9} new bytes {new / 1e6:6.2f} MB", flush=True)
        before = now


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for size in map(int, sys.argv[2:] or (5000, 50000)):
        measure(Path(sys.argv[1]).resolve() / str(size), size)
