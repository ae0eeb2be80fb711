"""DVC's Python API: the graph of the stages, which of them are stale, and their commits."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from outlinevec.errors import OutlinevecError
from outlinevec.telemetry import log_levels
from outlinevec.workspace import Workspace

log = logging.getLogger(__name__)

T = TypeVar("T")
Graph = dict[str, set[str]]

_REMEDY = "correct it, or copy it from a workspace that `outlinevec init` has made"
_SILENT = dict.fromkeys(("dvc", "dvc_data", "dvc_objects"), logging.CRITICAL)  # its bars too
_one_thread = threading.RLock()


@contextmanager
def opened(root: Path) -> Iterator[Any]:
    """A `dvc.repo.Repo`. DVC reads paths from the working folder, which is `root` meanwhile."""
    from dvc.repo import Repo

    with chdir(root), log_levels(_SILENT), ExitStack() as stack:
        with _naming_damage(root):
            repo = stack.enter_context(Repo(str(root)))
        yield repo


def when_free(repo: Any, action: Callable[[], T]) -> T:
    """Call `action` under DVC's lock, once no other DVC command is using the same files."""
    from dvc.lock import LockError
    from dvc.repo import lock_repo

    told = False
    while True:
        try:
            with _one_thread, lock_repo(repo), repo.scm_context(quiet=True):
                return action()
        except LockError:
            if not told:
                log.info("waiting for another DVC command to finish")
            told = True
            time.sleep(1)


def stage_graph(workspace: Workspace) -> Graph:
    with opened(workspace.root) as repo:
        return DvcStages(repo).graph


def is_frozen(workspace: Workspace, name: str) -> bool:
    with opened(workspace.root) as repo, _naming_damage(workspace.root):
        return any(stage.frozen for stage in repo.index.stages if stage.addressing == name)


class DvcStages:
    """The stages of dvc.yaml. `graph` has them in its order, each with those that it needs."""

    def __init__(self, repo: Any) -> None:
        self._repo, file = repo, Path(repo.root_dir, "dvc.yaml")
        with _naming_damage(file.parent):
            own = {stage.name: stage for stage in repo.index.stages if stage.path == str(file)}
            self.graph: Graph = {
                name: {need.name for need in repo.index.graph[stage] if need.path == str(file)}
                for name, stage in own.items()
            }
        if not own:
            raise OutlinevecError(f"{file} has no stages; {_REMEDY}")
        self._stages = own

    def command(self, name: str) -> str:
        """Empty unless the stage is one command that runs in the workspace's folder."""
        stage = self._stages[name]
        plain = isinstance(stage.cmd, str) and stage.wdir == self._repo.root_dir
        return stage.cmd if plain and not stage.frozen else ""

    def is_stale(self, name: str) -> bool:
        return bool(self._do(name, self._stages[name].changed))

    @contextmanager
    def committing(self, name: str) -> Iterator[None]:
        """Around a stage's work, what `dvc repro` does around its command."""
        stage = self._stages[name]
        self._do(name, lambda: (stage.remove_outs(), stage.save_deps()))  # those that persist stay
        yield
        self._do(name, lambda: (stage.save(), stage.commit(), stage.dump(update_pipeline=False)))

    def _do(self, name: str, action: Callable[[], T]) -> T:
        from dvc.exceptions import DvcException

        try:
            return when_free(self._repo, action)
        except DvcException as error:
            raise OutlinevecError(f"DVC stopped at the stage {name}: {_flat(error)}") from error


@contextmanager
def _naming_damage(root: Path) -> Iterator[None]:
    from dvc.config import ConfigError
    from dvc.exceptions import DvcException
    from dvc.scm import SCMError

    try:
        yield
    except (DvcException, UnicodeDecodeError) as error:
        name = ".dvc/config" if isinstance(error, ConfigError | SCMError) else "dvc.yaml"
        if isinstance(error, UnicodeDecodeError):  # DVC reports this itself for the others
            name = ".dvcignore"
        raise OutlinevecError(f"{root / name}: {_flat(error)}; {_REMEDY}") from error


def _flat(error: Exception) -> str:
    return " ".join(str(error).split())
