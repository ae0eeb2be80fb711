"""Asks DVC for the graph of the stages, and has it bring one up to date."""

import subprocess
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import psutil
from filelock import FileLock, Timeout

from outlinevec.errors import OutlinevecError
from outlinevec.storage import write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.console import ERROR
from outlinevec_flows.environment import WATCH_STDIN, child_environment, stop_tree, tool

_DVC_CHATTER = (
    *("Running stage", "> ", "Updating lock file", "Generating lock file", "Use `dvc push`"),
    *("Stage '", "Data and pipelines", "To track the changes", "\tgit add", "To enable auto"),
    *("\tdvc config", "ERROR: failed to reproduce"),
)


class StageCrashed(OutlinevecError):
    """A stage ended without saying why, so trying again may help."""


@contextmanager
def only_run(workspace: Workspace) -> Iterator[None]:
    lock = FileLock(workspace.state / "run.lock", blocking=False)
    try:
        held = lock.acquire()
    except Timeout as error:
        raise OutlinevecError(f"another run is using {workspace.root}; wait for it") from error
    with held:
        yield


def stage_graph(workspace: Workspace) -> dict[str, set[str]]:
    """The stages of dvc.yaml in its order, each with those that it needs."""
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    graph = workspace.root / "dvc.yaml"
    try:
        with Repo(str(workspace.root)) as repo:
            own = [stage for stage in repo.index.stages if stage.path == str(graph)]
            return {s.name: {n.name for n in repo.index.graph[s] if n in own} for s in own}
    except DvcException as error:
        cause = " ".join(str(error).split())
        raise OutlinevecError(f"{graph}: {cause}; correct it") from error


def reproduce(
    workspace: Workspace, stage: str, threads: int, report: Callable[[str], None]
) -> None:
    """Run a stage unless it is up to date, passing on what it prints."""
    output: deque[str] = deque(maxlen=500)
    cause = None
    with subprocess.Popen(
        tool("dvc", "--wait-for-lock", "repro", "--single-item", stage),
        cwd=workspace.root,
        env={"OMP_NUM_THREADS": str(threads), **child_environment(), WATCH_STDIN: "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        try:
            for line in map(str.rstrip, process.stdout or ()):
                output.append(line)
                if line.startswith(ERROR):
                    cause = line.removeprefix(ERROR)
                elif "didn't change, skipping" in line:
                    report("up to date")
                elif line and not line.startswith(_DVC_CHATTER):
                    report(line)
        except BaseException:
            stop_tree(psutil.Process(process.pid))
            raise
    if process.returncode == 0:
        return
    if cause is not None:
        raise OutlinevecError(cause)
    log = workspace.state / "logs" / f"{stage}.log"
    write_text(log, "\n".join(output) + "\n")
    last = next((line for line in reversed(output) if line), "no output")
    raise StageCrashed(f"the stage {stage} stopped ({last}); its output is in {log}")
