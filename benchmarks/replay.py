"""Replays the dated blogs as eight arrivals through a local feed, under Prefect's scheduler.

Usage: python benchmarks/replay.py DATA_DIR FOLDER

FOLDER must be on a small file system of its own (3 GB), which the replay fills up. SeaweedFS's
`weed` must be on PATH. The only hand on the workspace is the one that does the damage.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

import boto3
import httpx
import numpy as np
import psutil
from replay_servers import S3, Blog
from ruamel.yaml import YAML
from seaweedfs import free_ports

import outlinevec
from outlinevec.sources.manifest import read_manifest
from outlinevec.sources.store import RawStore
from outlinevec.workspace import Workspace
from outlinevec_flows.runtime.processes import tool
from outlinevec_flows.services import logins

SIZES = (100, 150, 250, 250, 200, 50, 50)  # and the last arrival takes the rest
STAGES = ("ingest", "annotate", "validate", "prepare", "train", "baselines", "evaluate", "promote")
PROBE = ["The loader steals browser cookies."]
PATIENCE = 1800
ROOM = 8 << 30  # a larger file system is not one of the replay's own


class Replay:
    def __init__(self, data: Path, folder: Path, scratch: Path) -> None:
        self.data, self.workspace = data, Workspace(folder / "w")
        self.blog, self.s3, self.port = Blog(), S3(scratch / "s3"), free_ports(1)[0]
        rows = (line.split("\t") for line in (data / "corpora/dates.tsv").read_text().splitlines())
        self.dated = sorted(
            (date, path) for date, path in rows if path.startswith("security-blogs")
        )
        self.corpora = scratch / "corpora"
        with tarfile.open(data / "corpora/security-blogs.tar.xz") as archive:
            archive.extractall(self.corpora, filter="data")
        self.sizes, self.junk = list(SIZES), set[str]()

    def command(self, *words: str, program: str = "outlinevec_flows", check: bool = True) -> str:
        line = tool(program, *words)
        root = self.workspace.root
        done = subprocess.run(line, cwd=root, capture_output=True, text=True)
        if check and done.returncode:
            raise SystemExit(f"{' '.join(words)} failed: {done.stderr}")
        return done.stdout or done.stderr

    def set_up(self) -> None:
        """The security profile with `static` alone, untuned, and its stores on S3."""
        self.s3.start()
        boto3.client("s3").create_bucket(Bucket="replay")
        os.environ["OUTLINEVEC_ARTIFACTS_URL"] = "s3://replay/mlflow"
        os.environ["OUTLINEVEC_WEBHOOK_URL"] = self.blog.url
        self.workspace.root.mkdir()
        self.command("init", ".", "--profile", "security", "--source", f"{self.blog.url}/feed")
        self.command("remote", "modify", "store", "url", "s3://replay/dvc", program="dvc")
        params = YAML().load(self.workspace.params)
        params.update(train={"static": params["train"]["static"]}, join={})
        params["tune"] = {"static": {"trials": 0, "steps": 1}}
        params["evaluate"]["base_models"] = []
        YAML().dump(params, self.workspace.params)
        self.configure(schedule="* * * * *")
        self.command("data", "fetch", "--from", str(self.data))

    def configure(self, **changes: object) -> None:
        path = self.workspace.configs / "retrain.yaml"
        YAML().dump({**YAML().load(path), **changes}, path)

    def arrive(self) -> str:
        size = self.sizes.pop(0) if self.sizes else len(self.dated)
        batch, self.dated = self.dated[:size], self.dated[size:]
        posts = {path: (date, (self.corpora / path).read_bytes()) for date, path in batch}
        self.blog.posts = {**self.blog.posts, **posts}
        return f"{len(batch)} posts to {batch[-1][0]}"

    def arrive_junk(self) -> str:
        """Real posts with their words shuffled, a text in German, and spam from a template."""
        rng, (date, _) = random.Random(0), self.dated[0]
        real = [file.decode().split() for _, file in self.blog.posts.values()]
        german = (
            "Der Verein trifft sich am Sonntag im Garten hinter der alten Schule, wo es Kuchen und "
            "Kaffee gibt. Wer noch Stühle übrig hat, möge sie bitte bis Freitag beim Vorstand "
            "abgeben. Bei Regen fällt das Fest aus und wird im Herbst nachgeholt."
        )
        spam = (
            "Win big at casino number {} today and claim your free spins before the offer ends. "
            "Our players love the slots, and the jackpot grows every hour. Sign up now for a "
            "welcome bonus, and enjoy poker and roulette with your friends."
        )
        plain = [[word for word in post if word.isalpha()] for post in real]
        texts = [" ".join(rng.sample(post, 400)) for post in plain if len(post) >= 400][:20]
        texts += [f"{german} Termin {n}." for n in range(20)] + [spam.format(n) for n in range(20)]
        junk = {
            f"junk/{n}.md": (date, f"# Post {n}\n\n{t}.\n".encode()) for n, t in enumerate(texts)
        }
        self.blog.posts, self.junk = {**self.blog.posts, **junk}, set(junk)
        return f"{len(junk)} junk posts"

    def row(self, what: str, awaited: Callable[[dict[str, Any]], bool] | None = None) -> None:
        """Wait for the run that deals with `what`, check the workspace, and print a line."""
        wanted = awaited or (lambda told: told["status"] != "skipped")
        while not wanted(told := self.blog.outcomes.get(timeout=PATIENCE)):
            print(f"passed over: {told['text']}", file=sys.stderr, flush=True)
        own = (d for d in told["decisions"] if d["name"] == "outlinevec-static")
        said = "; ".join(f"{d['outcome']}: {d['reason']}" for d in own)
        said = said or f"{told['status']}: {told['reason']}"
        held = ", ".join(f"{count} {why}" for why, count in told["quarantined"].items())
        seconds = self._seconds(told)
        self.check()
        print(
            f"| {what} | {seconds:.0f} | {said}{f'; quarantined {held}' * bool(held)} |", flush=True
        )
        print(told["text"], file=sys.stderr, flush=True)

    def _seconds(self, told: dict[str, Any]) -> float:
        """From when the runner took the run, before its process started, until it reported."""
        api = f"http://127.0.0.1:{self.port}/api"
        user, _, secret = logins.password(self.workspace).partition(":")
        of_run = {"flow_run_id": told["run"]}
        states = httpx.get(f"{api}/flow_run_states/", params=of_run, auth=(user, secret)).json()
        taken = min(state["timestamp"] for state in states if state["type"] == "PENDING")
        return float(told["received"] - datetime.fromisoformat(taken).timestamp())

    def check(self) -> None:
        """No document is lost, and no junk is in."""
        entries, store = read_manifest(self.workspace.manifest), RawStore(self.workspace.raw)
        kept = {store.path(entry.content_hash).read_bytes() for entry in entries}
        for path, (_, file) in self.blog.posts.items():
            if (file in kept) == (path in self.junk):
                raise SystemExit(f"{path} is {'in' if file in kept else 'missing from'} the corpus")

    def vectors(self, model: str) -> Any:
        found = outlinevec.load(model, workspace=self.workspace.root).encode(PROBE)
        if not np.isfinite(found).all():
            raise SystemExit(f"the champion of {model} is broken")
        return found

    def stage(self, name: str) -> psutil.Process:
        """Wait until the stage starts."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            for process in psutil.process_iter(["cmdline", "cwd"]):
                words = process.info["cmdline"] or []
                here = process.info["cwd"] == str(self.workspace.root)
                if here and ("stage", name) in pairwise(words):
                    return process
            time.sleep(0.2)
        raise SystemExit(f"the stage {name} never ran")

    def kill_in(self, name: str, seconds: float) -> None:
        """kill -9 the stage, DVC and the flow's process."""
        process = self.stage(name)
        time.sleep(seconds)
        if not process.is_running():
            raise SystemExit(f"the stage {name} ended before it could be killed")
        flow = next(p for p in process.parents() if any("prefect." in w for w in p.cmdline()))
        for member in (flow, *flow.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                member.kill()
        self.check()
        self.vectors("static")


def failed(told: dict[str, Any]) -> bool:
    return bool(told["status"] == "failed")


def play(replay: Replay, folder: Path) -> None:
    print("| arrival | seconds | what became of `static` |\n| --- | --- | --- |")
    first = replay.arrive()
    replay.command("up", f"--prefect-port={replay.port}", f"--mlflow-port={free_ports(1)[0]}")
    replay.row(f"1: {first}")
    earlier = [replay.vectors("static")]
    for number in (2, 3):
        replay.row(f"{number}: {replay.arrive()}")
        earlier.append(replay.vectors("static"))
    replay.row(replay.arrive_junk(), lambda told: bool(told["quarantined"]))

    posts = replay.arrive()
    for name, seconds in zip(STAGES, (1, 4, 6, 8, 20, 6, 8, 12), strict=True):
        replay.kill_in(name, seconds)
    replay.row(f"4: {posts}, after kill -9 in each of {len(STAGES)} stages")
    earlier.append(replay.vectors("static"))

    posts = replay.arrive()
    replay.stage("train")
    replay.s3.kill()
    replay.row(f"5: {posts}; S3 is killed during training", failed)
    replay.s3.start()
    earlier.append(replay.vectors("static"))
    replay.row("the next run, with S3 back", lambda told: bool(told["decisions"]))
    earlier.append(replay.vectors("static"))

    posts = replay.arrive()
    replay.stage("prepare")
    with suppress(OSError), (ballast := folder / "ballast").open("wb", buffering=0) as stream:
        while stream.write(bytes(1 << 20)):
            pass
    replay.row(f"6: {posts}; the disk fills up during `prepare`", failed)
    replay.vectors("static")
    ballast.unlink()
    replay.stage("train")
    second = json.loads(replay.command("retrain", "--json"))
    print(f"| a second run meanwhile, by hand | | {second['status']}: {second['reason']} |")
    replay.row("the next run, with room again", lambda told: bool(told["decisions"]))
    earlier.append(replay.vectors("static"))

    replay.row(f"7: {replay.arrive()}")
    earlier.append(replay.vectors("static"))
    replay.row("nothing new", lambda told: True)
    replay.configure(learning_rate_share=1000)
    replay.row(f"8: {replay.arrive()}, with a learning rate 2,000 times the usual")
    if not np.array_equal(replay.vectors("static"), earlier[-1]):
        raise SystemExit("the damaged challenger became champion")

    replay.vectors("champion")
    before = next(v for v in reversed(earlier) if not np.array_equal(v, earlier[-1]))
    replay.command("models", "rollback", "static")
    same = np.array_equal(replay.vectors("static"), before)
    print(f"| `models rollback static` | | the earlier champion's very vectors: {same} |")


def main(data: Path, folder: Path) -> None:
    if shutil.disk_usage(folder).total > ROOM:
        raise SystemExit(f"{folder} is on a large file system, which the replay would fill")
    with tempfile.TemporaryDirectory() as scratch:
        replay = Replay(data, folder, Path(scratch))
        replay.set_up()
        try:
            play(replay, folder)
            print(replay.command("models", "list"), file=sys.stderr)
        finally:
            replay.command("down", check=False)
            replay.s3.kill()


if __name__ == "__main__":
    main(*(Path(word).resolve() for word in sys.argv[1:]))
