"""Which registered versions are still needed. Those of one run are one model, and go together."""

from collections.abc import Collection, Iterator, Sequence

from outlinevec.registry.decisions import Decision, awaiting_approval, decisions
from outlinevec.registry.store import Store, paged
from outlinevec.registry.versions import (
    NAMES,
    OVERALL,
    PINNED,
    Version,
    all_versions,
    champion,
    versions,
)


def expired(store: Store, rollbacks: int, newest: int, in_use: Collection[str]) -> list[Version]:
    """`in_use` has the hashes, exact names or URIs of models that the workspace relies on."""
    known = {name: versions(store, name) for name in NAMES}
    labelled = {version.label: version for own in known.values() for version in own}
    labels: set[str] = set()
    for name, own in known.items():
        if not own:
            continue
        history, holder = decisions(store, name), champion(store, name)
        aliased = store.client.get_registered_model(name).aliases.values()
        earlier = _way_back(history, holder.number, rollbacks) if holder else ()
        latest = [version.number for version in own[-newest:]] if name != OVERALL else ()
        labels |= {f"{name}/{number}" for number in (*aliased, *earlier, *latest)}
        if waiting := awaiting_approval(history):
            labels.add(waiting.challenger)
    kept = set(runs_used_elsewhere(store)) | {
        version.run_id
        for label, version in labelled.items()
        if label in labels
        or PINNED in version.tags
        or version.model_hash is None  # someone else registered it under our name
        or any(name in in_use for name in (version.model_hash, version.exact_name, version.uri))
    }
    return [version for version in labelled.values() if version.run_id not in kept]


def _way_back(history: Sequence[Decision], holder: int, steps: int) -> Iterator[int]:
    """The versions that so many rollbacks, one after the other, would return to."""
    replaced = {one.champion: one.former for one in history if one.outcome == "promoted"}
    for _ in range(steps):
        if (earlier := replaced.get(holder)) is None:
            return
        yield (holder := earlier)


def runs_used_elsewhere(store: Store) -> Iterator[str]:
    """Those of models that a user gave a stage in MLflow, or registered under another name."""
    for found in paged(store.client.search_model_versions):
        if found.run_id and (found.name not in NAMES or found.current_stage != "None"):
            yield found.run_id


def set_pinned(store: Store, version: Version, *, pinned: bool) -> None:
    for same in (one for one in all_versions(store) if one.run_id == version.run_id):
        if pinned:
            store.client.set_model_version_tag(same.name, str(same.number), PINNED, "by hand")
        elif PINNED in same.tags:
            store.client.delete_model_version_tag(same.name, str(same.number), PINNED)
