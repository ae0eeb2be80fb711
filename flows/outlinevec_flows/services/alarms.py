"""What somebody must look at: a dead feed, many missing documents, an overdue retraining."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pydantic import AwareDatetime
from sqlmodel import Session, col, select

from outlinevec.sources import missing
from outlinevec.sources.catalog import CatalogLink, CatalogSource, has_catalog, open_catalog
from outlinevec.sources.web.links import TOP
from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import read_retraining
from outlinevec_flows.config.params import Params, read_params
from outlinevec_flows.local_files.records import read_record, write_record
from outlinevec_flows.services import background, timetable
from outlinevec_flows.services.outcomes import beat, cause_of

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Failures:
    """When each source or feed that is failing first did so."""

    since: dict[str, AwareDatetime] = field(default_factory=dict)


@dataclass(frozen=True)
class _Failing:
    name: str
    cause: str
    last_read: datetime | None = None


def overdue(workspace: Workspace) -> str | None:
    if (since := timetable.scheduled_since(workspace)) is None:
        return None
    config, last = read_retraining(workspace), timetable.last_retrainings(workspace)
    due = config.next_run(max(since, last.ended_well or since))
    if due is None or config.overdue_hours is None:
        return None
    if (datetime.now(UTC) - due) / timedelta(hours=1) <= config.overdue_hours:
        return None
    if last.failure:
        cause = f"the last one failed: {last.failure}"
    elif "deployment" in background.running(workspace):
        cause = f"see {workspace.state / 'logs/deployment.log'}"
    else:
        cause = "start `outlinevec up` or the pool's worker, or say `outlinevec down` to end this"
    return f"a retraining was due at {due:%F %R %Z}, and none has ended well since; {cause}"


def of_sources(workspace: Workspace, params: Params) -> list[str]:
    if not has_catalog(workspace.catalog):
        return []
    with open_catalog(workspace.catalog) as session:
        lost = missing.missing_documents(session, [source.name for source in params.sources])
    return dead_feeds(workspace, params) + [
        f"source {name}: {missing.waiting_line(name, count)}"
        for name, count in Counter(document.source for document in lost).items()
        if count >= missing.SEVERAL
    ]


def dead_feeds(workspace: Workspace, params: Params) -> list[str]:
    days = read_retraining(workspace).dead_feed_days
    if days is None or not has_catalog(workspace.catalog):
        return []
    now, first = datetime.now(UTC), _first_failures(workspace)
    with open_catalog(workspace.catalog) as session:
        failing = _failing(session, params)
    return [
        f"{one.name} has been failing since {since:%F} ({one.cause}); correct or remove it"
        for one in failing
        if (now - (since := one.last_read or first.get(one.name, now))) / timedelta(days=1) > days
    ]


@contextmanager
def watched_retraining(workspace: Workspace) -> Iterator[None]:
    """Notes how a retraining ends. Only one that ends well, with no alarm, is a heartbeat."""
    try:
        yield
    except Exception as error:
        with suppress(OSError):  # a full disk must not hide the error that it caused
            timetable.note_ended(workspace, cause_of(workspace, error))
        raise
    timetable.note_ended(workspace, None)
    for line in (raised := of_sources(workspace, read_params(workspace))):
        log.warning("%s", line)
    if not raised:
        beat()


def note_failures(workspace: Workspace, params: Params, session: Session) -> None:
    """After a poll. The catalog knows when a source was last read, but not each of its feeds."""
    now, first = datetime.now(UTC), _first_failures(workspace)
    since = {one.name: first.get(one.name, now) for one in _failing(session, params)}
    if since:
        write_record(_record(workspace), _Failures(since))
    else:
        _record(workspace).unlink(missing_ok=True)


def was_polled(workspace: Workspace) -> bool:
    return workspace.manifest.exists() or _record(workspace).exists()


def _record(workspace: Workspace) -> Path:
    return workspace.state / "failing.json"


def _first_failures(workspace: Workspace) -> dict[str, datetime]:
    return (read_record(_record(workspace), _Failures) or _Failures()).since


def _failing(session: Session, params: Params) -> list[_Failing]:
    """Sources, and the feeds of the user's own lists. What a site lists is not theirs to mend."""
    names, found = [source.name for source in params.sources], []
    for row in session.exec(select(CatalogSource).where(col(CatalogSource.name).in_(names))):
        if not row.faults:
            continue
        found.append(_Failing(f"source {row.name}", f"{row.faults[0]:.300}", row.last_read))
        feeds = session.exec(select(CatalogLink).filter_by(source=row.name, parent=TOP)).all()
        found += [
            _Failing(f"feed {feed.url} of {row.name}", f"{feed.reason}: {feed.detail}")
            for feed in feeds
            if feed.reason and len(feeds) > 1
        ]
    return found
