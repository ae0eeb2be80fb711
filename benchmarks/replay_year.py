"""The dated blogs' last 52 weeks, through a local feed and the deployment that `up` serves.

Usage: python benchmarks/replay_year.py DATA_DIR FOLDER

Earlier posts make the first corpus. Each week's run is scheduled for the moment when the one before
has ended. It writes FOLDER/weeks.json and FOLDER/year.svg, and carries on if it was stopped.
"""

import json
import os
import subprocess
import sys
import tarfile
import time
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import psutil
from matplotlib.figure import Figure
from prefect.client.orchestration import SyncPrefectClient
from replay_servers import Blog
from ruamel.yaml import YAML
from seaweedfs import free_ports

import outlinevec
from outlinevec.workspace import Workspace
from outlinevec_flows.papers.figures import save_plot
from outlinevec_flows.runtime.processes import tool
from outlinevec_flows.services import logins

WEEKS, PATIENCE, BLOG_PORT = 52, 3600, 18452
Week = dict[str, Any]


def command(workspace: Workspace, *words: str) -> None:
    subprocess.run(tool("outlinevec_flows", *words), cwd=workspace.root, check=True)


def set_up(workspace: Workspace, blog: Blog) -> None:
    """The defaults, except that the index follows `static` and nothing is due at 3:00."""
    workspace.root.mkdir()
    command(workspace, "init", ".", "--source", f"{blog.url}/feed")
    for path, changes in (
        (workspace.params, {"search": {"model": "static"}}),
        (workspace.configs / "retrain.yaml", {"schedule": None}),
    ):
        YAML().dump({**YAML().load(path), **changes}, path)


def megabytes(folder: Path) -> float:
    """A file with several names counts once."""
    found = (path.lstat() for path in folder.rglob("*") if path.is_file())
    return sum({stat.st_ino: stat.st_size for stat in found}.values()) / 1e6


def cpu_seconds(workspace: Workspace) -> float:
    """Of all that `up` started, ended processes included."""
    services = json.loads((workspace.state / "services.json").read_text())
    roots = [psutil.Process(service["pid"]) for service in services]
    members = [one for root in roots for one in (root, *root.children(recursive=True))]
    total = 0.0
    for member in members:
        with suppress(psutil.NoSuchProcess):
            total += sum(member.cpu_times()[:4])
    return total


def retrain(client: SyncPrefectClient, blog: Blog) -> Week:
    client.create_flow_run_from_deployment(client.read_deployment_by_name("retrain/retrain").id)
    told = blog.outcomes.get(timeout=PATIENCE)
    if told["status"] == "failed":
        raise SystemExit(told["text"])
    while not client.read_flow_run(told["run"]).end_time:
        time.sleep(0.5)
    return told


def play(data: Path, folder: Path) -> list[Week]:
    rows = (line.split("\t") for line in (data / "corpora/dates.tsv").read_text().splitlines())
    dated = sorted((day, path) for day, path in rows if path.startswith("security-blogs"))
    with tarfile.open(data / "corpora/security-blogs.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    blog, workspace, (prefect, mlflow) = Blog(BLOG_PORT), Workspace(folder / "w"), free_ports(2)
    os.environ.update(OUTLINEVEC_WEBHOOK_URL=blog.url, PREFECT_RUNNER_POLL_FREQUENCY="2")
    kept = folder / "weeks.json"
    weeks: list[Week] = json.loads(kept.read_text()) if kept.exists() else []
    if len(weeks) > WEEKS:
        return weeks
    if not workspace.root.exists():
        set_up(workspace, blog)
    command(workspace, "up", f"--prefect-port={prefect}", f"--mlflow-port={mlflow}")
    api = f"http://127.0.0.1:{prefect}/api"
    client = SyncPrefectClient(api, auth_string=logins.password(workspace))
    try:
        for left in range(WEEKS - len(weeks), -1, -1):
            today = str(date.fromisoformat(dated[-1][0]) - timedelta(weeks=left))
            blog.posts = {p: (d, (folder / p).read_bytes()) for d, p in dated if d <= today}
            before = cpu_seconds(workspace)
            week = retrain(client, blog)
            week["seconds"] = cpu_seconds(workspace) - before
            week["champion"] = outlinevec.load(workspace=workspace.root).version
            weeks.append({**week, "posts": len(blog.posts), "disk": megabytes(workspace.root)})
            print(today, f"{week['seconds']:.0f} s, {weeks[-1]['disk']:.0f} MB", week["text"])
            kept.write_text(json.dumps(weeks))
    finally:
        command(workspace, "down")
    return weeks


def plot(weeks: list[Week], path: Path) -> None:
    figure = Figure((8, 7), layout="constrained")
    scores, seconds, disk = figure.subplots(3, sharex=True, height_ratios=(2, 1, 1))
    means: dict[str, list[tuple[int, float]]] = {"champion": [], "challenger": [], "base": []}
    for number, week in enumerate(weeks):
        own = (d for d in reversed(week["decisions"]) if d["name"] == "outlinevec")
        if made := next((d for d in own if d["against_champion"] and d["against_base"]), None):
            versus, moved = made["against_champion"][0], made["outcome"] == "promoted"
            means["champion"].append((number, versus["challenger" if moved else "champion"]))
            means["challenger"].append((number, versus["challenger"]))
            means["base"].append((number, made["against_base"][0]["champion"]))
            if moved:
                scores.annotate(
                    "promoted", (number, versus["challenger"]), (4, 8), textcoords="offset points"
                )
                scores.axvline(number, color="0.8", zorder=0)
    for (label, points), style in zip(means.items(), (".-", "x", ".-"), strict=True):
        scores.plot(*zip(*points, strict=True), style, label=label)
    scores.set(ylabel="label-free score, on that week's\ndevelopment sentences", ymargin=0.15)
    scores.legend()
    seconds.bar(range(len(weeks)), [week["seconds"] for week in weeks])
    seconds.set(ylabel="CPU seconds")
    disk.plot([week["disk"] for week in weeks])
    disk.set(ylabel="workspace, MB", xlabel="week", ylim=(0, None))
    save_plot(figure, path, "")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    data, folder = (Path(word).resolve() for word in sys.argv[1:])
    plot(play(data, folder), folder / "year.svg")
