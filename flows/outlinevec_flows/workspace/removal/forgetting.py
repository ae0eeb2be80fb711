"""Works out what a `forget` must erase, and records that."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from outlinevec.errors import OutlinevecError
from outlinevec.models.embedder import model_hash, version_name
from outlinevec.models.families import BASE
from outlinevec.registry import retiring
from outlinevec.registry.store import has_store, open_store
from outlinevec.registry.versions import LEARNED_FORGOTTEN, Version, all_versions
from outlinevec.sources import erasure
from outlinevec.sources import forgetting as catalog
from outlinevec.sources.catalog import has_catalog, open_catalog
from outlinevec.sources.erasure import Erasure
from outlinevec.sources.forgetting import Chosen
from outlinevec.sources.store import RawStore
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params
from outlinevec_flows.updates import intake
from outlinevec_flows.versioning import scrubbing, snapshots
from outlinevec_flows.versioning.objects import Snapshot, hash_of, open_objects
from outlinevec_flows.versioning.scrubbing import Scrubber
from outlinevec_flows.workspace.removal.derived import derived_paths, is_ours, split_lock

_STORE_VARIABLES = ("OUTLINEVEC_CATALOG_URL", "OUTLINEVEC_MLFLOW_URL", "PREFECT_API_URL")


@dataclass(frozen=True)
class Plan:
    """`learners` are the versions that were trained on the documents, or descend from such.

    `outputs` are DVC's hashes of what may have been made from the documents.
    """

    chosen: Chosen
    learners: list[Version]
    derived: list[Path]
    outputs: set[str]
    shared_remote: bool  # with another workspace, which has the documents too


def choose(workspace: Workspace, params: Params, names: Sequence[str]) -> Chosen:
    if not has_catalog(workspace.catalog):
        raise OutlinevecError(f"{workspace.root} has no catalog; `outlinevec ingest` makes it")
    with open_catalog(workspace.catalog) as session:
        return catalog.choose(session, workspace, [_in_source(workspace, params, n) for n in names])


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
    known = all_versions(store) if store else []
    runs = {version.run_id for version in known if LEARNED_FORGOTTEN in version.tags}
    # A later model may descend from one that had withheld bytes, which its own snapshot lacks.
    since = chosen.served_since.timestamp() * 1000 if chosen.served_since else math.inf
    later = {version.run_id for version in known if version.created > since}
    locks = snapshots.registered_locks(store) if store else {}
    with open_objects(workspace) as objects:
        scrubber = Scrubber(objects, chosen.hashes)
        for run, lock in locks.items():
            if _has_learned(scrubber, chosen, lock["stages"], later=run in later):
                runs.add(run)
        runs -= {version.run_id for version in known if version.family == BASE}
        staying = [version for version in known if version.run_id not in runs]
        derived = derived_paths(workspace, params, staying, objects)
        claimed, others = objects.claims(store)
        made: list[Snapshot] = [scrubbing.outputs(lock["stages"]) for lock in locks.values()]
        made += objects.tracked(every_commit=True)
        outputs = scrubber.suspects([*map(_ours, made), *(claimed or ()), *others])
        current = scrubbing.outputs(split_lock(workspace)[1])
        outputs |= objects.reached(current[path] for path in current if path != snapshots.RAW)
        files = map(RawStore(workspace.raw).path, chosen.hashes)
        outputs |= {hash_of(file.read_bytes()) for file in files if file.exists()}
        shared = any(map(scrubber.raw_files, others))
    return Plan(chosen, retiring.of_runs(store, runs) if store else [], derived, outputs, shared)


def _has_learned(scrubber: Scrubber, chosen: Chosen, stages: dict[str, Any], later: bool) -> bool:
    """Where an output that would tell is gone, the model may have had any accepted document."""
    snapshot = snapshots.of_stages(stages)
    held, in_corpus = scrubber.raw_files(snapshot), scrubber.in_corpus(snapshot)
    had = later or bool(chosen.accepted if held is None else chosen.accepted.intersection(held))
    if in_corpus is None:
        return had or bool(held)
    return in_corpus or (had and scrubbing.goes_on_from_earlier(stages))


def _ours(outputs: Snapshot) -> Snapshot:
    return {path: digest for path, digest in outputs.items() if is_ours(path)}


def begin(workspace: Workspace, planned: Plan) -> Erasure:
    """From here on nothing serves the documents. What an earlier `forget` left undone is kept."""
    chosen, earlier = planned.chosen, erasure.pending(workspace) or Erasure()
    copies = (path for path in planned.derived if path.parent == workspace.models)
    models = [version_name(folder.name, model_hash(folder)) for folder in copies]
    models += [version.exact_name for version in planned.learners]
    begun = Erasure(
        sorted({*earlier.identities, *(one.identity for one in (*chosen.named, *chosen.copies))}),
        sorted({*earlier.models, *models}),
        sorted(map(list, {*map(tuple, earlier.marks), *chosen.marks})),
        sorted({*earlier.runs, *(version.run_id for version in planned.learners)}),
        sorted({*earlier.outputs, *planned.outputs}),
        sorted({*earlier.variables, *filter(os.environ.get, _STORE_VARIABLES)}),
    )
    erasure.record(workspace, begun)
    return begun


def allow(workspace: Workspace, params: Params, chosen: Chosen) -> None:
    erasure.require_none(workspace)
    if present := next(iter(chosen.named), None):
        raise OutlinevecError(f"{present.identity} is not forgotten, so there is nothing to undo")
    with intake.changing_catalog(workspace, params) as session:
        catalog.allow(session, workspace, chosen.marks)
