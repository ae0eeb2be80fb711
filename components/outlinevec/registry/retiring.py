"""Takes the versions that learned a forgotten document out of service, and deletes them."""

from collections.abc import Collection
from datetime import UTC, datetime

from outlinevec.models.families import BASE
from outlinevec.registry import deleting
from outlinevec.registry.decisions import Decision, decisions, enact
from outlinevec.registry.store import Store
from outlinevec.registry.versions import (
    LEARNED_FORGOTTEN,
    NAMES,
    OVERALL,
    WITHDRAWN,
    Version,
    champion,
    family_name,
    under_any_name,
    version_under,
    versions,
)

_REASON = "the champion had learned a document that was forgotten"


def of_runs(store: Store, runs: Collection[str]) -> list[Version]:
    """With those that a user registered under another name, which are the same weights."""
    return [version for version in under_any_name(store) if version.run_id in runs]


def retire(store: Store, runs: Collection[str]) -> None:
    """It may be done again, and then also deletes the files that a store refused to."""
    leaving, today = of_runs(store, runs), f"{datetime.now(UTC):%F}"
    for one in leaving:
        store.client.set_model_version_tag(one.name, str(one.number), LEARNED_FORGOTTEN, today)
    for name in NAMES:
        holder = champion(store, name)
        if holder and holder.run_id in runs and (heir := _stand_in(store, name, runs)):
            moved = heir.label, heir.number, holder.number
            enact(store, Decision(name, "rolled back", _REASON, "by hand", *moved))
    logged = deleting.unregistered(store, leaving)
    deleting.delete(store, leaving, [one for one in logged if one.run_id in runs or one.doomed])


def _stand_in(store: Store, name: str, runs: Collection[str]) -> Version | None:
    """The base model for the best of all, and otherwise the last champion that may stay."""
    if name == OVERALL and (base := champion(store, family_name(BASE))):
        return version_under(store, name, base)
    fit = {
        version.number: version
        for version in versions(store, name)
        if version.run_id not in runs and WITHDRAWN not in version.tags
    }
    earlier = (one.former for one in reversed(decisions(store, name)) if one.moves)
    return next((fit[number] for number in earlier if number in fit), None)
