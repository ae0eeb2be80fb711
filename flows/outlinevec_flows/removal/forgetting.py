"""Takes documents out of every store. Each step may be done again, if a later one fails."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import yaml

from outlinevec.errors import OutlinevecError
from outlinevec.models.families import BASE
from outlinevec.registry import deleting
from outlinevec.registry.backups import renew_backup
from outlinevec.registry.store import Store, has_store, open_store
from outlinevec.registry.versions import LEARNED_FORGOTTEN, Version, all_versions
from outlinevec.sources import forgetting as catalog
from outlinevec.sources.catalog import has_catalog, open_catalog
from outlinevec.sources.forgetting import Chosen
from outlinevec.sources.store import RawStore
from outlinevec.storage import remove_drafts, write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.deploy import services
from outlinevec_flows.removal.derived import derived_paths, empty_logs
from outlinevec_flows.removal.plans import remove
from outlinevec_flows.removal.prefect_runs import runs_before
from outlinevec_flows.report.publishing import FIRST_REPORT, REPORT
from outlinevec_flows.stages import all_stages
from outlinevec_flows.updates import intake
from outlinevec_flows.versioning import scrubbing, snapshots
from outlinevec_flows.versioning.graph import KEY
from outlinevec_flows.versioning.lineage import locked_stages
from outlinevec_flows.versioning.objects import open_objects
from outlinevec_flows.versioning.scrubbing import Scrubber

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    """`learners` are the versions that were trained on the documents, or descend from such."""

    chosen: Chosen
    learners: list[Version]
    derived: list[Path]
    shared_remote: bool  # with another workspace, which has the documents too


def choose(workspace: Workspace, params: Params, names: Sequence[str]) -> Chosen:
    if not has_catalog(workspace.catalog):
        raise OutlinevecError(f"{workspace.root} has no catalog; `outlinevec ingest` makes it")
    with open_catalog(workspace.catalog) as session:
        return catalog.choose(session, [_in_source(workspace, params, name) for name in names])


def _in_source(workspace: Workspace, params: Params, name: str) -> str:
    """A file's own path will do too, as a shell completes it."""
    file = Path(name)
    for source in params.sources if os.path.isfile(name) or file.is_absolute() else ():  # noqa: PTH113
        folder, found = source.location(workspace).resolve(), file.parent.resolve() / file.name
        if found.is_relative_to(folder):
            return f"{source.name}/{found.relative_to(folder) if found != folder else found.name}"
    return name


def plan(workspace: Workspace, params: Params, chosen: Chosen) -> Plan:
    """It changes nothing, and raises if a store that must be cleaned does not answer."""
    store = open_store(workspace) if has_store(workspace) else None
    known, runs = all_versions(store) if store else [], set[str]()
    with open_objects(workspace) as objects:
        scrubber = Scrubber(objects, chosen.hashes)
        for run, lock in (snapshots.registered_locks(store) if store else {}).items():
            snapshot = snapshots.of_stages(lock["stages"])
            had = not chosen.accepted.isdisjoint(scrubber.raw_files(snapshot))
            inherits = had and scrubbing.goes_on_from_earlier(lock["stages"])
            runs |= {run} if inherits or scrubber.in_corpus(snapshot) else set()
        shared = any(map(scrubber.raw_files, objects.claims(store)[1]))
        spared = [Path(one.database.path).resolve() for one in objects.stores if one.is_local]
    learners = [
        version
        for version in known
        if version.family != BASE and (version.run_id in runs or LEARNED_FORGOTTEN in version.tags)
    ]
    clean = {version.model_hash or "" for version in known if version not in learners}
    spared += [source.location(workspace).resolve() for source in params.sources]
    return Plan(chosen, learners, derived_paths(workspace, clean, spared), shared)


def erase(workspace: Workspace, params: Params, planned: Plan) -> None:
    """The caller holds the run lock. The catalog goes first, so that no poll brings them back."""
    chosen, store = planned.chosen, open_store(workspace) if has_store(workspace) else None
    for version in planned.learners:
        assert store is not None
        tag = LEARNED_FORGOTTEN, f"{datetime.now(UTC):%F}"
        store.client.set_model_version_tag(version.name, str(version.number), *tag)
    with intake.changing_catalog(workspace, params) as session:
        catalog.erase(session, chosen)
    catalog.compact(workspace.catalog)
    for file in map(RawStore(workspace.raw).path, chosen.hashes):
        file.unlink(missing_ok=True)
        remove_drafts(file)
    for path in planned.derived:
        remove(path)
    empty_logs(workspace)
    if store:
        _remove_reports(store)
        renew_backup(workspace)
    _scrub_dvc(workspace, store, chosen)
    if os.environ.get("PREFECT_API_URL") and "prefect" not in services.running(workspace):
        for runs in runs_before(workspace, datetime.now(UTC)):
            runs.apply()


def _remove_reports(store: Store) -> None:
    """A report quotes the corpus of the last run that offered its model, whichever that is."""
    deleting.delete(store, [], deleting.unregistered(store))
    for place in deleting.run_places(store):
        for name in (REPORT, FIRST_REPORT):
            deleting.delete_artifacts(store, place, name)


def _scrub_dvc(workspace: Workspace, store: Store | None, chosen: Chosen) -> None:
    lock = workspace.root / "dvc.lock"
    stages = locked_stages(workspace) if lock.exists() else {}
    own = {out.partition(KEY)[0] for stage in all_stages() for out in (*stage.outs, *stage.metrics)}
    ours = {
        name: stage
        for name, stage in stages.items()
        if all(out["path"].startswith(tuple(own)) for out in stage.get("outs", ()))
    }
    kept = {name: stages[name] for name in stages if name not in ours} | scrubbing.studies(stages)
    dropped = scrubbing.outputs({name: ours[name] for name in ours if name not in kept})
    with open_objects(workspace) as objects:
        others = [
            digest
            for path, digest in objects.tracked()
            if not path.startswith(tuple(own)) or path in scrubbing.outputs(kept)
        ]
        Scrubber(objects, chosen.hashes).scrub(store, others, dropped.values())
        if stages:
            write_text(lock, yaml.safe_dump({"schema": "2.0", "stages": kept}, sort_keys=False))


def allow(workspace: Workspace, params: Params, chosen: Chosen) -> None:
    if present := next(iter(chosen.named), None):
        raise OutlinevecError(f"{present.identity} is not forgotten, so there is nothing to undo")
    with intake.changing_catalog(workspace, params) as session:
        catalog.allow(session, chosen.earlier)
