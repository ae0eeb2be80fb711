"""Asks DVC for the graph of the stages, and has it bring one up to date."""

import os
import signal
import subprocess
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Self

from outlinevec.errors import OutlinevecError
from outlinevec.progress import Progress
from outlinevec.storage import write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.runtime.console import ERROR, UNDER_FLOW, read_line
from outlinevec_flows.runtime.processes import child_environment, tool

CORPUS_STAGES = ("ingest", "annotate", "validate", "prepare")
_REMEDY = "correct it, or copy it from a workspace that `outlinevec init` has made"
_DVC_CHATTER = (
    *("Running stage", "> ", "Updating lock file", "Generating lock file", "Use `dvc push`"),
    *("Stage '", "Data and pipelines", "To track the changes", "\tgit add", "To enable auto"),
    *("\tdvc config", "ERROR: failed to reproduce", "WARNING: 'data/benchmarks' is empty"),
)


class StageCrashed(OutlinevecError):
    """A stage ended without saying why, so trying again may help."""


def stage_graph(workspace: Workspace) -> dict[str, set[str]]:
    """The stages of dvc.yaml in its order, each with those that it needs."""
    from dvc.config import ConfigError
    from dvc.exceptions import DvcException
    from dvc.repo import Repo
    from dvc.scm import SCMError

    graph = workspace.root / "dvc.yaml"
    try:
        with Repo(str(workspace.root)) as repo:
            own = [stage for stage in repo.index.stages if stage.path == str(graph)]
            needs = {s.name: {n.name for n in repo.index.graph[s] if n in own} for s in own}
    except (DvcException, UnicodeDecodeError) as error:
        if isinstance(error, ConfigError | SCMError):
            graph = workspace.root / ".dvc/config"
        elif isinstance(error, UnicodeDecodeError):  # DVC reports this itself for the others
            graph = workspace.root / ".dvcignore"
        cause = " ".join(str(error).split())
        raise OutlinevecError(f"{graph}: {cause}; {_REMEDY}") from error
    if not needs:
        raise OutlinevecError(f"{graph} has no stages; {_REMEDY}")
    return needs


class StageRunner:
    """Runs stages, from any thread. Leaving it, as on Ctrl-C, ends those that are running."""

    def __init__(self, workspace: Workspace, environment: Mapping[str, str] | None = None) -> None:
        self._environment = {**child_environment(), **(environment or {}), UNDER_FLOW: "1"}
        self._workspace, self._left = workspace, False
        self._started: list[subprocess.Popen[str]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._left = True
        for process in self._started:
            _end(process)

    def run(
        self,
        stage: str,
        threads: int,
        report: Callable[[Progress | str], None],
        variables: Mapping[str, str] | None = None,
    ) -> None:
        """Run a stage unless it is up to date, passing on what it prints."""
        output: deque[str] = deque(maxlen=500)
        cause = None
        with subprocess.Popen(
            tool("outlinevec_flows.runtime.dvc_stage", stage),
            cwd=self._workspace.root,
            env={"OMP_NUM_THREADS": str(threads), **self._environment, **(variables or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            process_group=0,
        ) as process:
            self._started.append(process)
            if self._left:
                _end(process)
            for line in map(str.rstrip, process.stdout or ()):
                if isinstance(said := read_line(line), Progress):
                    report(said)
                    continue
                output.append(line)
                if line.startswith(ERROR):
                    cause = line.removeprefix(ERROR)
                elif "didn't change, skipping" in line:
                    report("up to date")
                elif line and not line.startswith(_DVC_CHATTER):
                    report(line)
        if process.returncode == 0:
            return
        if self._left or cause is not None:
            raise OutlinevecError(cause or f"the stage {stage} was stopped")
        written = self._workspace.state / "logs" / f"{stage}.log"
        write_text(written, "\n".join(output) + "\n")
        last = next((line for line in reversed(output) if line), "no output")
        raise StageCrashed(f"the stage {stage} stopped ({last}); its output is in {written}")


def _end(process: subprocess.Popen[str]) -> None:
    """Every stage can be killed at any moment."""
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
