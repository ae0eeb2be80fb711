"""The workspace's git repository, which DVC's experiments need. No git program is called.

outlinevec commits only in a repository that it made, and there only settings, lock and scores.
"""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dulwich.errors import NotGitRepository
from dulwich.file import FileLocked
from dulwich.ignore import IgnoreFilterManager
from dulwich.index import IndexEntry
from dulwich.object_store import commit_tree_changes, iter_tree_contents
from dulwich.objects import Blob, Commit, Tree
from dulwich.objectspec import parse_commit
from dulwich.repo import Repo

from outlinevec.errors import OutlinevecError
from outlinevec.storage import write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.config.credentials import without_secrets
from outlinevec_flows.local_files.privacy import serves_other_ends

log = logging.getLogger(__name__)

AUTHOR, _ADDRESS = b"outlinevec", b"outlinevec@localhost"
METRICS = "reports/metrics/*.json"
_SETTINGS = (
    *("params.yaml", "dvc.yaml", ".dvc/config", ".dvcignore", ".gitignore"),
    *("configs/**/*.yaml", ".outlinevec/*.json"),
)
_OUTPUTS = (b"data/raw/", b"data/manifest.jsonl", b"data/judgments/", b"data/corpus/", b"models/")
_NO_SCM = re.compile(r"(?mi)^\s*no_scm\s*=\s*true[ \t]*\n?")
_DVC_SECRET = re.compile(r"(?m)^\s*(\w*(password|token|secret|_key)|connection_string)\s*=")


def ensure_repository(workspace: Workspace) -> list[str]:
    """Make one, unless the user keeps the workspace in theirs. Returns a line for each change."""
    root, config, local = workspace.root, workspace.root / ".dvc/config", ".dvc/config.local"
    if _NO_SCM.search(own := _text(root / local)):
        return []
    changes = []
    if obstacle := _obstacle(root):
        with_core = own if "[core]" in own else f"[core]\n{own}"
        write_text(root / local, with_core.replace("[core]", "[core]\n    no_scm = true", 1))
        return [f"{local}: DVC works without git, and so without experiments, since {obstacle}"]
    with _opened(root) as (repo, _):
        if repo is None:
            with Repo.init(root, default_branch=b"main") as made:
                (settings := made.get_config()).set(AUTHOR, b"commit", True)
                settings.write_to_path()
            changes.append("the workspace is a git repository, for DVC's experiments")
    if _NO_SCM.search(_text(config)):
        write_text(config, _NO_SCM.sub("", _text(config)))
    return changes


def _obstacle(root: Path) -> str | None:
    """What would make DVC refuse to run under git."""
    with _opened(root) as (repo, prefix):
        if repo is None:
            return "it is a home folder or a common one" if serves_other_ends(root) else None
        names = (name.removeprefix(prefix.encode()) for name in _tracked(repo, prefix))
        if any(name.startswith(_OUTPUTS) for name in names):
            return "git tracks its data or models"
        ignored = IgnoreFilterManager.from_repo(repo).is_ignored
        if ignored(f"{prefix}dvc.lock") or ignored(f"{prefix}dvc.yaml"):
            return "git ignores dvc.lock or dvc.yaml"
    return None


def _tracked(repo: Repo, prefix: str) -> list[bytes]:
    return [name for name in repo.open_index() if name.startswith(prefix.encode())]


@contextmanager
def _opened(root: Path) -> Iterator[tuple[Repo | None, str]]:
    """With the workspace's path in it. One around it counts only if it tracks params.yaml."""
    try:
        repo = Repo.discover(root)
    except NotGitRepository:
        yield None, ""
        return
    with repo:
        prefix = "".join(f"{part}/" for part in root.relative_to(repo.path).parts)
        holds = not prefix or (not repo.bare and _tracked(repo, f"{prefix}params.yaml"))
        yield (repo if holds else None), prefix


def _commits_here(repo: Repo) -> bool:
    return bool(repo.get_config().get_boolean(AUTHOR, b"commit", False))


def users_commit(folder: Path) -> str | None:
    """HEAD, in a repository whose commits are the user's. Ours are made after a run."""
    with _opened(folder) as (repo, _):
        head = _commit_of(repo) if repo and not _commits_here(repo) else None
    return head.id.decode() if head else None


def commit_run(workspace: Workspace) -> None:
    """Make the run the baseline of `dvc metrics diff` and of the next experiments."""
    _commit(workspace, b"Record a run\n", first=False)


def commit_first(workspace: Workspace) -> None:
    _commit(workspace, b"Start the workspace\n", first=True)


def _commit(workspace: Workspace, message: bytes, *, first: bool) -> None:
    with _opened(workspace.root) as (repo, prefix):
        if repo is None or prefix or not _commits_here(repo):
            return
        try:
            _ensure_identity(repo)
            merging = Path(repo.controldir(), "MERGE_HEAD").exists()
            if not merging and not (first and _commit_of(repo)):
                _commit_own_files(workspace, repo, message)
        except (FileLocked, OSError) as error:  # what the run made stands
            log.warning("nothing was committed to git: %s", error)


def _ensure_identity(repo: Repo) -> None:
    """`dvc exp run` refuses to work without one."""
    known, own = repo.get_config_stack(), repo.get_config()
    for key, value in {b"name": AUTHOR, b"email": _ADDRESS}.items():
        try:
            known.get(b"user", key)
        except KeyError:
            own.set(b"user", key, value)
            own.write_to_path()


def _commit_own_files(workspace: Workspace, repo: Repo, message: bytes) -> None:
    """Whatever else the user has changed or staged stays so."""
    root, secret = workspace.root, files_with_secrets(workspace)
    for name in secret:
        log.warning("%s is not committed to git: %s", name, remedy(name))
    names = {*_found(root, repo, "", (*_SETTINGS, "dvc.lock", METRICS))} - {*secret}
    repo.get_worktree().stage(sorted(names))
    index = repo.open_index()
    head = last.tree if (last := _commit_of(repo)) else None
    entries = {path: index[path] for path in map(str.encode, names)}
    changes = [(path, e.mode, e.sha) for path, e in entries.items() if isinstance(e, IndexEntry)]
    if (tree := commit_tree_changes(repo.object_store, head or Tree(), changes)) != head:
        who = b"%s <%s>" % (AUTHOR, _ADDRESS)
        repo.get_worktree().commit(message, who, who, tree=tree, no_verify=True, sign=False)


def _found(root: Path, repo: Repo, prefix: str, patterns: tuple[str, ...]) -> list[str]:
    ignored = IgnoreFilterManager.from_repo(repo).is_ignored
    paths = (path for pattern in patterns for path in root.glob(pattern) if path.is_file())
    names = (path.relative_to(root).as_posix() for path in paths)
    return [name for name in names if not ignored(prefix + name)]


def files_with_secrets(workspace: Workspace) -> list[str]:
    """Of the settings that git would take."""
    with _opened(workspace.root) as (repo, prefix):
        names = _found(workspace.root, repo, prefix, _SETTINGS) if repo else []
    texts = {name: _text(workspace.root / name) for name in names}
    return [
        name
        for name, text in texts.items()
        if without_secrets(text) != text or (name == ".dvc/config" and _DVC_SECRET.search(text))
    ]


def remedy(name: str) -> str:
    moved = "set it with `--local` instead" if name == ".dvc/config" else "remove it"
    return f"it holds a login, key or token; {moved}"


def committed_files(workspace: Workspace, experiment: str | None = None) -> dict[str, bytes]:
    """The lock, params.yaml and the scores at HEAD, or in the newest experiment of this name."""
    with _opened(workspace.root) as (repo, prefix):
        if repo is None or (commit := _commit_of(repo, experiment)) is None:
            if experiment is None:
                return {}
            raise OutlinevecError(f"there is no experiment {experiment!r}; see `dvc exp show -A`")
        files = {}
        for entry in iter_tree_contents(repo.object_store, commit.tree):
            name = (path := entry.path.decode(errors="replace")).removeprefix(prefix)
            wanted = name in ("params.yaml", "dvc.lock") or Path("/", name).match(f"/{METRICS}")
            if path.startswith(prefix) and wanted and isinstance(blob := repo[entry.sha], Blob):
                files[name] = blob.data
        return files


def _commit_of(repo: Repo, experiment: str | None = None) -> Commit | None:
    ref = "HEAD" if experiment is None else rf"refs/exps/\w\w/\w+/{re.escape(experiment)}"
    named = (sha for name, sha in repo.get_refs().items() if re.fullmatch(ref.encode(), name))
    commits = (parse_commit(repo, sha) for sha in named)
    return max(commits, key=lambda commit: commit.commit_time, default=None)


def _text(file: Path) -> str:
    return file.read_text("utf-8", "replace") if file.exists() else ""
