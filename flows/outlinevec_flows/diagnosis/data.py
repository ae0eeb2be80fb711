"""Checks of what a run reads. No remote source is polled, and nothing is downloaded."""

import os
from pathlib import Path

from outlinevec.errors import OutlinevecError
from outlinevec.evaluation.benchmarks import load_benchmarks
from outlinevec.models.bases import Unavailable, find_base
from outlinevec.sources.manifest import read_manifest
from outlinevec.sources.store import RawStore
from outlinevec.storage import database_damage
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.config.sources import is_url
from outlinevec_flows.diagnosis.host import CheckWarning
from outlinevec_flows.local_files.damage import damaged_files
from outlinevec_flows.services import alarms, timetable


def sources(workspace: Workspace, params: Params) -> str:
    if not params.sources:
        raise OutlinevecError(f"there are none; add `sources` to {workspace.params}")
    faults = []
    for source in params.sources:
        try:
            if not source.address() and not os.access(place := source.location(workspace), os.R_OK):
                fetched = place.is_relative_to(workspace.data)
                remedy = "run `outlinevec data fetch`" if fetched else "check its path"
                faults.append(f"{source.name}: {place} cannot be read; {remedy}")
        except OutlinevecError as error:
            faults.append(f"{source.name}: {error}")
    if faults:
        raise (OutlinevecError if len(faults) == len(params.sources) else CheckWarning)(
            " | ".join(faults)
        )
    remote = sum(is_url(source.path) for source in params.sources)
    polled = f", {remote} remote (not polled)" if remote else ""
    return f"{len(params.sources) - remote} local{polled}"


def feeds(workspace: Workspace, params: Params) -> str:
    if isinstance(catalog := workspace.catalog, Path) and database_damage(catalog):
        return "none is known to be failing"
    try:
        # Opening a new database would make its tables.
        raised = alarms.of_sources(workspace, params) if alarms.was_polled(workspace) else []
    except OutlinevecError as error:
        raise CheckWarning(f"not checked: {error}") from error
    if raised:
        raise OutlinevecError(" | ".join(raised))
    return "none has been failing for long"


def retraining(workspace: Workspace) -> str:
    if late := alarms.overdue(workspace):
        raise OutlinevecError(late)
    last = timetable.last_retrainings(workspace)
    if last.failure:
        raise CheckWarning(f"the last one failed: {last.failure}")
    state = "on time" if timetable.scheduled_since(workspace) else "not handed to a scheduler"
    return state + (
        f"; the last ended well at {last.ended_well:%F %R %Z}" if last.ended_well else ""
    )


def files(workspace: Workspace) -> str:
    if found := list(damaged_files(workspace)):
        raise OutlinevecError(" | ".join(found))
    return "none is damaged"


def corpus(workspace: Workspace) -> str:
    if not workspace.manifest.exists():
        return "nothing is ingested yet"
    try:
        entries, store = read_manifest(workspace.manifest), RawStore(workspace.raw)
    except (ValueError, LookupError, TypeError, StopIteration) as error:
        raise CheckWarning(
            f"{workspace.manifest} is damaged; `outlinevec ingest` rewrites it"
        ) from error
    if lost := [entry.identity for entry in entries if not store.path(entry.content_hash).exists()]:
        raise OutlinevecError(
            f"{workspace.raw} lacks {len(lost)} of {len(entries)} documents, such as {lost[0]}; "
            "run `outlinevec ingest`, or `dvc pull`"
        )
    for entry in entries:
        store.require_whole(entry.content_hash)
    return f"{len(entries)} documents"


def benchmarks(workspace: Workspace, params: Params) -> str:
    found = load_benchmarks(workspace.benchmarks, params.benchmarks)
    if found.skipped:
        raise CheckWarning(
            f"{', '.join(found.skipped)} will be skipped; run `outlinevec data fetch`"
        )
    return ", ".join(found.tasks) or "none, so the label-free tasks decide"


def base_models(workspace: Workspace, params: Params) -> str:
    absent = []
    for name in params.base_models:
        try:
            find_base(name, workspace.root)
        except Unavailable:
            absent.append(name)
    if absent:
        raise CheckWarning(
            f"not here yet: {', '.join(absent)}; a run needs the model hub to get them"
        )
    return ", ".join(params.base_models) or "none are needed"
