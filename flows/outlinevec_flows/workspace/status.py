"""What a workspace holds now."""

from dataclasses import dataclass

from outlinevec.registry.store import has_store, open_store
from outlinevec.registry.versions import OVERALL, champion
from outlinevec.serving.aliases import waiting
from outlinevec.sources.found import Quarantined
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import read_params
from outlinevec_flows.runs.replacement import unfinished
from outlinevec_flows.services import background, timetable
from outlinevec_flows.services.alarms import of_sources, overdue
from outlinevec_flows.updates.catalog_status import FailingSource, read_catalog
from outlinevec_flows.updates.left_out import read_left_out


@dataclass(frozen=True)
class Champion:
    family: str
    version: int
    uri: str


@dataclass(frozen=True)
class Status:
    documents: int
    quarantined: int
    champion: Champion | None
    services: dict[str, str]
    quarantine: list[Quarantined]
    failing: list[FailingSource]
    last_retraining: str | None  # when one last ended well, in ISO 8601
    alarms: list[str]
    notices: list[str]  # what waits for the user, and is no fault
    missing: list[str]
    skipped: list[Quarantined]


def read_status(workspace: Workspace) -> Status:
    catalog = read_catalog(workspace, params := read_params(workspace))
    last, late = timetable.last_retrainings(workspace).ended_well, overdue(workspace)
    best = champion(open_store(workspace), OVERALL) if has_store(workspace) else None
    left_out = read_left_out(workspace, params)
    return Status(
        catalog.documents,
        len(catalog.quarantine),
        Champion(best.tags.get("family", ""), best.number, best.uri) if best else None,
        {name: service.url for name, service in background.running(workspace).items()},
        catalog.quarantine,
        catalog.failing,
        last.isoformat(timespec="seconds") if last else None,
        [*([late] if late else []), *of_sources(workspace, params), *unfinished(workspace)],
        [*waiting(workspace), *left_out.notices, *catalog.notices],
        left_out.missing,
        left_out.skipped,
    )
