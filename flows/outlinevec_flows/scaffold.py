"""Makes a workspace from the templates that ship with the package."""

import json
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from outlinevec.errors import OutlinevecError
from outlinevec.storage import replacing, write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.environment import SCRIPTS
from outlinevec_flows.params import Params, read_params

_PACKAGE = Path(__file__).parent
_TEMPLATES = ("dvc.yaml", "configs", ".dvc/config", ".dvcignore")
_IGNORED = ("/data/", "/models/", "/reports/", "/state/", "/dvc_plots/", "/prefect.toml")
_SAMPLE = {"posts": "corpora/sample", "benchmarks": "benchmarks/sample"}


def _templates() -> Path:
    """A wheel carries copies; a checkout's root is the original."""
    return _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parents[1]


def create_workspace(folder: Path, profile: str, sources: Sequence[str]) -> Workspace:
    profiles = {path.stem: path for path in (_templates() / "configs/profiles").glob("*.yaml")}
    if profile not in profiles:
        raise OutlinevecError(f"no profile {profile!r}; use one of {', '.join(sorted(profiles))}")
    workspace = Workspace(folder.resolve())
    for name in ("params.yaml", *_TEMPLATES):
        if (folder / name).exists():
            raise OutlinevecError(f"{folder / name} already exists; choose another folder")
    text = profiles[profile].read_text(encoding="utf-8")
    if sources:
        block = _sources_block(sources, workspace.root)
        text = re.sub(r"(?m)^sources:.*\n(?: .*\n)*", lambda _: block, text)

    for name in _TEMPLATES:
        template, copy = _templates() / name, workspace.root / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        if template.is_dir():
            shutil.copytree(template, copy, ignore=shutil.ignore_patterns("profiles"))
        else:
            shutil.copyfile(template, copy)
    if not (folder / ".gitignore").exists():
        write_text(folder / ".gitignore", "\n".join(_IGNORED) + "\n")
    write_text(workspace.params, text)
    furnish(workspace, read_params(workspace))
    return workspace


def _sources_block(sources: Sequence[str], root: Path) -> str:
    paths: dict[str, Path] = {}
    for source in sources:
        if "://" in source:
            raise OutlinevecError(f"{source} is a URL; save its documents and name their folder")
        path = Path(source).expanduser().resolve()
        if not path.exists():
            raise OutlinevecError(f"the source {path} does not exist; check the path")
        name = stem = re.sub(r"[^\w.-]+", "-", path.name) or "source"
        while name in paths:
            name = f"{stem}-{len(paths) + 1}" if name == stem else f"{name}-"
        paths[name] = path.relative_to(root) if path.is_relative_to(root) else path
    return "sources:\n" + "".join(
        f"  - name: {_quoted(name)}\n    path: {_quoted(str(path))}\n"
        for name, path in paths.items()
    )


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # JSON strings are YAML strings


def furnish(workspace: Workspace, params: Params) -> None:
    """Add what a workspace needs but does not keep in git."""
    workspace.benchmarks.mkdir(parents=True, exist_ok=True)
    if "sample" in params.datasets:
        for name, place in _SAMPLE.items():
            if not (workspace.data / place).exists():
                with replacing(workspace.data / place) as draft:
                    shutil.copytree(_PACKAGE / "sample" / name, draft)
    # dvc.yaml looks here for the command.
    with replacing(workspace.state / "bin" / "outlinevec") as link:
        link.symlink_to(SCRIPTS / "outlinevec")
