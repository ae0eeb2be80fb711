"""Looks once at each stored version that its feed or dump gives no date, for the one it states."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import PurePosixPath

from sqlmodel import Session

from outlinevec.errors import UnreadableDocument
from outlinevec.limits import PASSING_REASONS
from outlinevec.reading.dating.files import NeedsReader, stated_day
from outlinevec.sources import versions
from outlinevec.sources.catalog import CatalogVersion, has_catalog
from outlinevec.sources.damage import crash_as_unreadable
from outlinevec.sources.dates import day_in_name, exact, published_day
from outlinevec.sources.ingest import current_entries
from outlinevec.sources.manifest import Entry, read_manifest, write_manifest
from outlinevec.sources.store import RawStore
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params, read_params

log = logging.getLogger(__name__)


def dated_entries(workspace: Workspace, params: Params, session: Session) -> list[Entry]:
    """The current entries, after the new ones have been looked at."""
    names = [source.name for source in params.sources]
    entries, known = current_entries(session, names), versions.stated_days(session)
    new = [e for e in entries if not e.date and (e.identity, e.content_hash) not in known]
    for entry, day in _stated(workspace, params, new):
        version = session.get_one(CatalogVersion, (entry.identity, entry.content_hash))
        version.dated, version.stated = True, exact(day, day_in_name(entry.path))
    return current_entries(session, names) if new else entries


def _stated(
    workspace: Workspace, params: Params, entries: Sequence[Entry]
) -> Iterator[tuple[Entry, datetime | None]]:
    """Those that cannot be told now are left for a later poll."""
    store, packed = RawStore(workspace.raw), []
    for entry in (entry for entry in entries if store.has(entry.content_hash)):
        content, day = store.path(entry.content_hash).read_bytes(), None
        try:
            with crash_as_unreadable():
                day = stated_day(content, PurePosixPath(entry.path).name)
        except NeedsReader:
            packed.append(entry)
            continue
        except UnreadableDocument as error:
            if error.reason == "crashed":  # its reader names any other fault
                log.warning("%s: its date cannot be read: %s", entry.identity, error.detail)
        yield entry, day
    if packed:
        from outlinevec_flows.updates.annotation import read_annotations

        for entry, result in read_annotations(workspace, params, packed, store):
            if not isinstance(result, UnreadableDocument):
                yield entry, published_day(result.date)
            elif result.reason not in PASSING_REASONS:
                yield entry, None


def date_stored(workspace: Workspace) -> list[str]:
    """The upgrade of a workspace whose documents were taken in without their dates."""
    from outlinevec_flows.updates.intake import locked_catalog

    if not (workspace.manifest.exists() and has_catalog(workspace.catalog)):
        return []
    with locked_catalog(workspace) as session:
        dated = dated_entries(workspace, read_params(workspace), session)
        session.commit()
        now = {(one.identity, one.content_hash): one for one in dated}
        entries, gained = read_manifest(workspace.manifest), 0
        for at, entry in enumerate(entries):
            if (
                not entry.date
                and (one := now.get((entry.identity, entry.content_hash), entry)).date
            ):
                entries[at] = replace(entry, date=one.date, ordered_by=one.ordered_by)
                gained += 1
        write_manifest(workspace.manifest, entries)
    return [f"documents have the dates that they state ({gained})"] if gained else []
