"""Since when a scheduler is meant to retrain, and how the last retrainings went."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from pydantic import AwareDatetime

from outlinevec.workspace import Workspace
from outlinevec_flows.local_files.records import read_record, write_record


@dataclass(frozen=True)
class Retrainings:
    """`failure` is the last one's, if it failed."""

    started: AwareDatetime | None = None
    ended_well: AwareDatetime | None = None
    failure: str | None = None


@dataclass(frozen=True)
class _Schedule:
    since: AwareDatetime


def _retrainings(workspace: Workspace) -> Path:
    return workspace.state / "retrain.json"


def _schedule(workspace: Workspace) -> Path:
    return workspace.state / "schedule.json"


def last_retrainings(workspace: Workspace) -> Retrainings:
    return read_record(_retrainings(workspace), Retrainings) or Retrainings()


def note_started(workspace: Workspace, now: datetime) -> None:
    write_record(_retrainings(workspace), replace(last_retrainings(workspace), started=now))


def note_ended(workspace: Workspace, failure: str | None) -> None:
    last = last_retrainings(workspace)
    well = last.ended_well if failure else datetime.now(UTC)
    write_record(_retrainings(workspace), Retrainings(last.started, well, failure))


def scheduled_since(workspace: Workspace) -> datetime | None:
    """None unless `up` or `deploy` has handed the schedule to a scheduler."""
    if not (path := _schedule(workspace)).exists():
        return None
    record = read_record(path, _Schedule)
    return record.since if record else datetime.fromtimestamp(path.stat().st_mtime, UTC)


def note_scheduled(workspace: Workspace) -> None:
    """The first time stands, or else a service that kept restarting would never be overdue."""
    write_record(_schedule(workspace), _Schedule(scheduled_since(workspace) or datetime.now(UTC)))


def note_unscheduled(workspace: Workspace) -> None:
    _schedule(workspace).unlink(missing_ok=True)
