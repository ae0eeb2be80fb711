"""Makes a workspace from the templates that ship with the package."""

import json
import re
from collections.abc import Mapping, Sequence
from io import StringIO
from pathlib import Path
from urllib.parse import urlsplit

from ruamel.yaml import YAML

from outlinevec.errors import OutlinevecError
from outlinevec.storage import write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import read_params
from outlinevec_flows.config.sources import is_url
from outlinevec_flows.local_files.adding import add_local_files
from outlinevec_flows.local_files.privacy import make_private
from outlinevec_flows.versioning import git
from outlinevec_flows.workspace import migrations, templates
from outlinevec_flows.workspace.upgrades import secure, write_record


def create_workspace(
    folder: Path, profile: str, sources: Sequence[str], *, with_papers: bool = False
) -> Workspace:
    profiles, files = templates.profiles(), templates.generated_files()
    if profile not in profiles:
        raise OutlinevecError(f"no profile {profile!r}; use one of {', '.join(sorted(profiles))}")
    workspace = Workspace(folder.resolve())
    for name in ("params.yaml", "configs", *files):
        if (folder / name).exists():
            raise OutlinevecError(f"{folder / name} already exists; choose another folder")
    text = profiles[profile].read_text(encoding="utf-8")
    if with_papers:
        text = _with_papers(text)
    if paths := _named(sources, workspace.root):
        block = f"sources:\n{_entries(paths)}"
        text = re.sub(r"(?m)^sources:.*\n(?: .*\n)*", lambda _: block, text)

    for name, content in files.items():
        write_text(workspace.root / name, content)
    write_record(workspace, files)
    make_private(workspace)
    migrations.record(workspace, migrations.MIGRATIONS)
    write_text(workspace.params, text)
    git.ensure_repository(workspace)
    secure(workspace)
    add_local_files(workspace, read_params(workspace))
    return workspace


def add_papers(workspace: Workspace) -> list[str]:
    """Return the families that params.yaml lacked."""
    before = read_params(workspace).train
    write_text(workspace.params, _with_papers(workspace.params.read_text("utf-8")))
    return [key for key in read_params(workspace).train if key not in before]


def _with_papers(text: str) -> str:
    """A family that is there already keeps its settings."""
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    params, added = yaml.load(text), yaml.load(templates.papers_addition())
    if added["train"].keys() <= params["train"].keys():
        return text
    if params["train"].keys().isdisjoint(added["train"]):
        params["prepare"].update(added["prepare"])
    defaults = YAML(typ="safe").load(templates.profiles()["own"])["models"]
    added["models"] = {key: defaults[key] for key in added["train"]}
    for section in ("models", "tune", "train"):
        lacking = {key: one for key, one in added[section].items() if key not in params[section]}
        if lacking:
            params[section] = {**params[section], **lacking}
    yaml.dump(params, changed := StringIO())
    return changed.getvalue()


def _named(sources: Sequence[str], root: Path) -> dict[str, str]:
    paths: dict[str, str] = {}
    for number, source in enumerate(sources, start=1):
        try:
            remote = is_url(source)
        except ValueError as error:
            raise OutlinevecError(f"source {number}: {error}") from error
        if remote:
            label = urlsplit(source).hostname or ""
        else:
            path = Path(source).expanduser().resolve()
            if not path.exists():
                raise OutlinevecError(f"the source {path} does not exist; check the path")
            label = path.name
            source = str(path.relative_to(root) if path.is_relative_to(root) else path)
        name = stem = re.sub(r"[^\w.-]+", "-", label) or "source"
        while name in paths:
            name = f"{stem}-{len(paths) + 1}" if name == stem else f"{name}-"
        paths[name] = source
    return paths


def _entries(paths: Mapping[str, str]) -> str:
    return "".join(
        f"  - name: {_quoted(name)}\n    path: {_quoted(path)}\n" for name, path in paths.items()
    )


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # JSON strings are YAML strings
