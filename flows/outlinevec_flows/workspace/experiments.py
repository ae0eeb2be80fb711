"""Keeps an experiment from the gate until its user offers it.

`dvc exp run` leaves its settings and outputs in the workspace. So an experiment notes what was
there before it, and what trains unattended puts that back first.
"""

import json
import logging
import os
import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from outlinevec.errors import OutlinevecError
from outlinevec.storage import check_format, read_json, write_json, write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.config.strict_yaml import read_yaml
from outlinevec_flows.stages import all_stages
from outlinevec_flows.versioning import git
from outlinevec_flows.versioning.dvc_repo import opened
from outlinevec_flows.versioning.lineage import experiment_name, locked_stages
from outlinevec_flows.workspace.merging import merge_yaml

log = logging.getLogger(__name__)

FORMAT = 1
RECORD = "experiments.json"
# The sections of params.yaml that an experiment is about. Sources and retention are never undone.
_SECTIONS = (
    *("seed", "benchmarks", "annotate", "prepare", "models"),
    *("tune", "train", "join", "evaluate", "coreference"),
)


@dataclass(frozen=True)
class _Record:
    """Without an experiment's `name`, only `adopted` is filled."""

    adopted: dict[str, Any]  # the settings of the last run
    name: str | None = None
    tried: dict[str, Any] | None = None
    stages: dict[str, Any] | None = None  # dvc.lock's, before the first experiment since that run
    metrics: dict[str, str] | None = None  # the files' text, likewise


def before_stage(workspace: Workspace, stage: str) -> None:
    """For a stage that the `dvc` command starts."""
    if not (name := experiment_name()):
        if stage == "promote":
            adopt(workspace)
        return
    if Path(os.environ.get("DVC_ROOT", workspace.root)).resolve() != workspace.root:
        raise OutlinevecError(
            "`--temp` and `--queue` run an experiment in a copy that has neither the catalog nor "
            "the registry; run `dvc exp run` without them, once for each setting"
        )
    if (record := _read(workspace)).name is None:
        files = workspace.root.glob(git.METRICS)
        metrics = {str(file.relative_to(workspace.root)): file.read_text() for file in files}
        record = replace(record, stages=_stages(workspace), metrics=metrics)
    _write(workspace, replace(record, name=name, tried=_settings(workspace)))
    if secret := git.files_with_secrets(workspace):
        raise OutlinevecError(f"DVC would commit {secret[0]}, but {git.remedy(secret[0])}")


def adopt(workspace: Workspace) -> None:
    """A run that the user starts puts before the gate whatever params.yaml says."""
    if (record := _read(workspace)).name and record.tried == _settings(workspace) != record.adopted:
        log.info("params.yaml has the settings of experiment %s; this run offers it", record.name)
    _write(workspace, _Record(_settings(workspace)))


def set_aside(workspace: Workspace) -> None:
    """Undo an experiment that was neither offered nor committed. Later edits stay."""
    record = _read(workspace)
    if record.name and record.tried and record.tried != _committed(workspace):
        _change_settings(workspace, record.tried, record.adopted or record.tried)
        _check_out(workspace, record.stages or {}, record.metrics or {})
        log.warning(
            "the settings from before experiment %s are back in params.yaml; "
            "`outlinevec experiments offer %s` puts it before the gate",
            *(record.name, record.name),
        )
    _write(workspace, _Record(_settings(workspace)))


def apply(workspace: Workspace, name: str) -> None:
    """Its settings and models. `dvc exp apply` would also go back to the documents that it had."""
    files = {path: text.decode() for path, text in git.committed_files(workspace, name).items()}
    settings, lock = (YAML(typ="safe").load(files.pop(one)) for one in ("params.yaml", "dvc.lock"))
    _change_settings(workspace, _settings(workspace), _sections(settings))
    corpus = {stage: entry for stage, entry in _stages(workspace).items() if "@" not in stage}
    _check_out(workspace, {**lock["stages"], **corpus}, files)
    _write(workspace, _Record(_settings(workspace)))


def _change_settings(workspace: Workspace, old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
    text = workspace.params.read_text("utf-8")
    write_text(workspace.params, merge_yaml(_dumped(old), _dumped(new), text)[0])


def _check_out(workspace: Workspace, stages: Mapping[str, Any], metrics: Mapping[str, str]) -> None:
    """What DVC's cache no longer has is stale, and the next run makes it again."""
    root, present = workspace.root, _stages(workspace)
    ends = {stage.name for stage in all_stages() if stage.every_time}
    stages = {name: entry for name, entry in stages.items() if name not in ends}
    stages |= {name: entry for name, entry in present.items() if name in ends}
    for name in present.keys() - stages.keys():
        for path in (root / out["path"] for out in present[name].get("outs", ()) if "@" in name):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    write_text(root / "dvc.lock", _dumped({"schema": "2.0", "stages": stages}))
    for path, text in metrics.items():
        write_text(root / path, text)
    with opened(root) as repo:
        names = {getattr(stage, "name", "") for stage in repo.index.stages} & stages.keys() - ends
        if names:
            repo.checkout(sorted(names), force=True, allow_missing=True)


def _stages(workspace: Workspace) -> dict[str, Any]:
    return locked_stages(workspace) if (workspace.root / "dvc.lock").exists() else {}


def _settings(workspace: Workspace) -> dict[str, Any]:
    """Unchecked, since an experiment's wrong value must be undone too."""
    return _sections(read_yaml(workspace.params, dict[str, Any]))


def _committed(workspace: Workspace) -> dict[str, Any]:
    return _sections(YAML(typ="safe").load(git.committed_files(workspace).get("params.yaml", "{}")))


def _sections(params: Mapping[str, Any]) -> dict[str, Any]:
    chosen = {key: params[key] for key in _SECTIONS if key in params}
    return dict(json.loads(json.dumps(chosen, default=str)))


def _dumped(value: Mapping[str, Any]) -> str:
    YAML().dump(value, text := StringIO())
    return text.getvalue()


def _read(workspace: Workspace) -> _Record:
    if not (path := workspace.state / RECORD).exists():
        return _Record(_committed(workspace))
    stored = read_json(path)
    check_format(path, stored.pop("format", None), FORMAT)
    return _Record(**stored)


def _write(workspace: Workspace, record: _Record) -> None:
    write_json(workspace.state / RECORD, {"format": FORMAT, **asdict(record)})
