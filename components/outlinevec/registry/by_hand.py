"""Moves `champion` because a person says so. The model must still load and embed."""

from outlinevec.errors import OutlinevecError
from outlinevec.registry.decisions import (
    UNCHANGED,
    Decision,
    Outcome,
    awaiting_approval,
    decisions,
    enact,
)
from outlinevec.registry.gate import open_sound
from outlinevec.registry.store import Store
from outlinevec.registry.versions import (
    LEARNED_FORGOTTEN,
    WITHDRAWN,
    Version,
    champion,
    numbered,
    version_under,
    versions,
)

_BASIS = "by hand"


def promote(store: Store, name: str, version: Version) -> Decision:
    return _move(store, name, version, "promoted", "chosen by hand")


def approve(store: Store, name: str) -> Decision | None:
    """Promote the last challenger that passed the gate against the present champion, if any."""
    if (decision := awaiting_approval(decisions(store, name))) is None:
        return None
    kept = versions(store, decision.challenger.partition("/")[0])
    if not (version := next((one for one in kept if one.label == decision.challenger), None)):
        return None  # `forget` has deleted it
    reason = f"approved by hand: {decision.reason}"
    return _move(store, name, version, "promoted", reason, decision.setback)


def roll_back(store: Store, name: str) -> Decision:
    """Return to the champion that the present one replaced. Doing it again goes further back."""
    holder = champion(store, name)
    for decision in reversed(decisions(store, name)):
        if holder and (decision.outcome, decision.champion) == ("promoted", holder.number):
            if decision.former is None:
                break
            earlier = numbered(store, name, decision.former)
            return _move(store, name, earlier, "rolled back", "the earlier champion is restored")
    raise OutlinevecError(
        f"{name} has no earlier champion; choose a version with `outlinevec models promote`"
    )


def _move(
    store: Store, name: str, version: Version, outcome: Outcome, reason: str, setback: float = 0.0
) -> Decision:
    if LEARNED_FORGOTTEN in version.tags:
        raise OutlinevecError(f"{version.label} learned a forgotten document; choose another")
    if isinstance(fault := open_sound(store, version), str):
        raise OutlinevecError(f"{version.label} cannot be champion: {fault}; choose another")
    holder, winner = champion(store, name), version_under(store, name, version)
    former = holder.number if holder else None
    if former == winner.number:
        return Decision(name, "kept", UNCHANGED, _BASIS, version.label, former, former)
    if former is not None:  # or else the next run would promote it again
        store.client.set_model_version_tag(name, str(former), WITHDRAWN, outcome)
    if WITHDRAWN in winner.tags:
        store.client.delete_model_version_tag(name, str(winner.number), WITHDRAWN)
    decision = Decision(
        name, outcome, reason, _BASIS, version.label, winner.number, former, setback=setback
    )
    return enact(store, decision)
