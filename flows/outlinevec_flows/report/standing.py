"""What the gate last decided, which a run repeats when nothing has changed since."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from outlinevec.registry import backups
from outlinevec.serving.aliases import waiting
from outlinevec.storage import write_json, write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.local_files.records import read_record, write_record
from outlinevec_flows.updates.catalog_status import read_catalog
from outlinevec_flows.versioning.fingerprints import digest, fingerprint
from outlinevec_flows.versioning.imports import reach
from outlinevec_flows.versioning.lineage import locked_stages


@dataclass(frozen=True)
class Standing:
    """results.md and decisions.json as a later run words them: who was promoted, stays."""

    page: str
    decided: dict[str, Any]
    refused: bool  # whether any trained model is not its family's champion

    def restate(self, workspace: Workspace) -> None:
        write_text(workspace.reports / "results.md", self.page)
        write_json(workspace.decided, self.decided)


@dataclass(frozen=True)
class _Stored:
    grounds: str
    standing: Standing


def recall(workspace: Workspace, params: Params) -> Standing | None:
    """Never from a team's stores, which others can change."""
    if workspace.tracking_url or os.environ.get("OUTLINEVEC_ARTIFACTS_URL"):
        return None
    stored = read_record(_path(workspace), _Stored)
    return stored.standing if stored and stored.grounds == _grounds(workspace, params) else None


def keep(workspace: Workspace, params: Params, standing: Standing) -> None:
    write_record(_path(workspace), _Stored(_grounds(workspace, params), standing))


def _path(workspace: Workspace) -> Path:
    return workspace.state / "standing.json"


def _grounds(workspace: Workspace, params: Params) -> str:
    """A hash of all that the gate and the report read."""
    made = {name: one for name, one in locked_stages(workspace).items() if name != "promote"}
    large = (
        *(workspace.models, workspace.state / "artifacts", workspace.report),
        *(backups.own(workspace), backups.backup(workspace)),
    )
    return digest(
        [workspace.params, workspace.configs, workspace.reports / "evaluation"],
        (workspace.root, made, sorted(_stamps(large))),
        (read_catalog(workspace, params), waiting(workspace)),
        fingerprint(reach([f"{__package__}.deciding"])),
        f"{datetime.now(UTC):%Y-%m}",  # the gate counts the attempts of the past year
    )


def _stamps(paths: tuple[Path, ...]) -> Iterator[tuple[str, int, int]]:
    for path in paths:
        for file in filter(Path.is_file, (path, *path.rglob("*"))):
            yield str(file), (state := file.stat()).st_size, state.st_mtime_ns
