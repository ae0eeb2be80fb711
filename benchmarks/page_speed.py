"""How long the search page takes while eight readers search without a pause.

Usage: python benchmarks/page_speed.py WORKSPACE [SEARCHES]

It starts `outlinevec serve` on the workspace, whose index must be built. Each of the 800 queries is
different: a title, or up to ten words in a row from a random sentence or cell, which may be just a
name or an id. Every fourth search is of one source. One search opens the index before the clock
starts.
"""

import http.client
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from urllib.parse import urlencode

import numpy as np
import psutil

from outlinevec.index.header import read_header
from outlinevec.index.hits import Rows
from outlinevec.workspace import Workspace

READERS = 8


def addresses(rows: Rows, count: int) -> list[str]:
    chance, asked = random.Random(0), dict[str, str]()
    for _ in range(20 * count):
        about = rows.cited(rows.document(row := chance.randrange(rows.count)))
        words, size = chance.choice(rows.passage(row).sentences).split(), chance.randint(3, 10)
        start = chance.randrange(max(1, len(words) - size))
        query = about["title"] if chance.random() < 0.2 else " ".join(words[start : start + size])
        source = {} if len(asked) % 4 else {"source": about["source"]}
        if query.strip():
            asked.setdefault(query, f"/?{urlencode({'q': query[:500], **source})}")
    return list(asked.values())[:count]


def seconds(port: int, address: str) -> float:
    start = time.perf_counter()
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", address)
        (answer := connection.getresponse()).read()
    if answer.status != 200:
        raise SystemExit(f"{address} was answered with status {answer.status}")
    return time.perf_counter() - start


def main(root: str, searches: str = "800") -> None:
    workspace = Workspace.at(root)
    if not (header := read_header(workspace.index)):
        raise SystemExit("the workspace has no index; run `outlinevec search --refresh` first")
    first, *rest = addresses(Rows(workspace.index / header.name), 1 + int(searches))
    command = [sys.executable, "-m", "outlinevec_flows", "-C", root, "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            said = next(line for line in server.stderr if "serving at" in line)
            ask = partial(seconds, int(said.rpartition(":")[2].partition("/")[0]))
            ask(first)
            before = sum(psutil.Process(server.pid).cpu_times()[:2])
            with ThreadPoolExecutor(READERS) as readers:
                taken = list(readers.map(ask, rest))
            cpu = sum(psutil.Process(server.pid).cpu_times()[:2]) - before
        finally:
            server.terminate()
    median, high = np.percentile(taken, [50, 95])
    print(f"{header.key}, {header.documents:,} documents, {header.passages:,} passages")
    print(f"{len(taken)} searches by {READERS} readers at once")
    print(f"median {median:.3f} s, 95th percentile {high:.3f} s")
    print(f"the server's CPU time for each: {1000 * cpu / len(taken):.1f} ms")


if __name__ == "__main__":
    main(*sys.argv[1:])
