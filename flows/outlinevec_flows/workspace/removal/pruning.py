"""Applies params.yaml's `retention` to the registry, DVC's stores, the caches and Prefect."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from outlinevec.errors import UnknownModel
from outlinevec.models.embedder import HEADER, model_hash
from outlinevec.registry import deleting
from outlinevec.registry.backups import renew_backup
from outlinevec.registry.deleting import LoggedModel
from outlinevec.registry.listing import find_listed, parse_reference
from outlinevec.registry.retention import expired
from outlinevec.registry.store import Store, has_store, open_store
from outlinevec.registry.versions import Version
from outlinevec.serving.demand import in_demand
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import Params, RetentionParams
from outlinevec_flows.versioning import snapshots
from outlinevec_flows.versioning.objects import Objects, ObjectStore, open_objects
from outlinevec_flows.versioning.sharing import share_weights
from outlinevec_flows.workspace.removal.plans import Removal, freed
from outlinevec_flows.workspace.removal.prefect_runs import runs_before
from outlinevec_flows.workspace.removal.unfinished import complete_erasure

_ABANDONED = timedelta(days=1)  # by then, what is half written is no other process's work


@dataclass(frozen=True)
class Pruned:
    removed: list[str]
    size: int


def prune(
    workspace: Workspace, params: Params, rules: RetentionParams, *, dry_run: bool = False
) -> Pruned:
    """The caller holds the run lock. If this is cut short, the next one finishes its work.

    It raises if a store keeps something, and so reports only what is gone.
    """
    if not dry_run:
        complete_erasure(workspace)
    now = datetime.now(UTC)
    with open_objects(workspace) as objects:
        versions = [*_versions(workspace, params, rules, objects)] if has_store(workspace) else []
        others = [
            *_caches(workspace),
            *_leftovers(workspace, now - _ABANDONED, now - timedelta(days=rules.days)),
            *runs_before(workspace, now - timedelta(days=rules.days)),
        ]
        plan = [*versions, *others]
        pruned = Pruned([one.what for one in plan if one.what], freed(plan))
        if not dry_run:
            for one in (*others, *versions):  # so that a bucket that refuses holds up the least
                one.apply()
            share_weights(workspace)
    return pruned


def _versions(
    workspace: Workspace, params: Params, rules: RetentionParams, objects: Objects
) -> Iterator[Removal]:
    store = open_store(workspace)
    leaving = expired(store, rules.rollbacks, rules.newest, _in_use(workspace, params))
    runs = {version.run_id for version in leaving}
    abandoned = (datetime.now(UTC) - _ABANDONED).timestamp() * 1000
    logged = deleting.unregistered(store, leaving)
    logged = [one for one in logged if one.run_id in runs or one.doomed or one.created < abandoned]

    stored = snapshots.registered(store)
    kept = [snapshot for run, snapshot in stored.items() if run not in runs]
    own, others = objects.claims(store)
    pushed = [*(own or ()), *stored.values()]
    staying = (*kept, *others, *objects.tracked())
    needed = objects.reached(digest for snapshot in staying for digest in snapshot.values())
    ours = objects.reached(digest for snapshot in pushed for digest in snapshot.values())

    # If this is cut short, the claim leads the next attempt to the files of a folder that is gone.
    yield Removal("", partial(objects.claim, store, [*pushed, {one: one for one in ours - needed}]))
    yield from _of_versions(store, leaving, logged)
    if leaving or logged:  # or a restored registry would list them again
        yield Removal("", partial(renew_backup, workspace))
    vectors = (workspace.vectors.rglob(f"{version.vector_key}*") for version in leaving)
    yield from Removal.of_paths("their cached vectors", {path for one in vectors for path in one})
    for place in objects.stores:
        # What a user pushed by hand is not ours to remove.
        whole = place is objects.cache and place.inside
        unneeded = place.all() - needed if whole else place.among(ours - needed)
        yield from _of_objects(place, unneeded)
    yield Removal("", partial(objects.claim, store, kept))


def _in_use(workspace: Workspace, params: Params) -> set[str]:
    # `promote` would register the models in models/ again.
    built = (model_hash(header.parent) for header in workspace.models.glob(f"*/{HEADER}"))
    used = {*built, *in_demand(workspace), params.search.model}
    if parse_reference(params.search.model):
        with suppress(UnknownModel):
            used.add(find_listed(workspace, params.search.model).exact_name)
    return used


def _of_versions(
    store: Store, leaving: Sequence[Version], logged: Sequence[LoggedModel]
) -> list[Removal]:
    if not leaving and not logged:
        return []
    folders = {place: deleting.local_folder(place) for model in logged for place in model.places}
    labels = ", ".join(version.label for version in leaving)
    return [
        Removal(
            f"the versions {labels}" if leaving else f"{len(logged)} models that no version names",
            partial(deleting.delete, store, leaving, logged),
            list(filter(None, folders.values())),
            sum(deleting.stored_size(store, place) for place in folders if not folders[place]),
        )
    ]


def _of_objects(place: ObjectStore, hashes: set[str]) -> list[Removal]:
    if not hashes:
        return []
    what, apply = f"{len(hashes)} objects in {place.name}", partial(place.remove, hashes)
    if place.is_local:
        return [Removal(what, apply, list(map(Path, place.paths(hashes))))]
    return [Removal(what, apply, elsewhere=place.size(hashes))]


def _caches(workspace: Workspace) -> Iterator[Removal]:
    yield from Removal.of_paths("an earlier release's token vectors", workspace.distilled.glob("*"))
    finished = (
        checkpoint
        for checkpoint in (workspace.state / "checkpoints").glob("*.safetensors")
        if (header := workspace.models / checkpoint.stem / HEADER).exists()
        and header.stat().st_mtime >= checkpoint.stat().st_mtime
    )
    yield from Removal.of_paths("the checkpoints of finished trainings", finished)


def _leftovers(workspace: Workspace, abandoned: datetime, old: datetime) -> Iterator[Removal]:
    def before(time: datetime, paths: Iterator[Path]) -> list[Path]:
        return [path for path in paths if path.lstat().st_mtime < time.timestamp()]

    homes = (workspace.data, workspace.models, workspace.state / "checkpoints")
    drafts = (d for home in homes for end in ("tmp", "old") for d in home.glob(f".*.[0-9]*.{end}"))
    yield from Removal.of_paths("the drafts that killed stages left", before(abandoned, drafts))
    backups = before(old, (workspace.state / "upgrades").glob("*"))
    yield from Removal.of_paths("the files that upgrades replaced", backups)
