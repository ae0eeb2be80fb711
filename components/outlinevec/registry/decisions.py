"""What was decided about `champion`, and on which numbers. Each decision is an MLflow run."""

import hashlib
import time
from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from mlflow.entities import Metric

from outlinevec.evaluation.results import Comparison, in_order
from outlinevec.models.families import BASE
from outlinevec.registry.attempts import YEAR, Attempt
from outlinevec.registry.store import Store, paged
from outlinevec.registry.versions import CHAMPION, champion, family_name

EXPERIMENT = "outlinevec-decisions"
UNCHANGED = "already champion"
Outcome = Literal["promoted", "kept", "awaiting approval", "rolled back"]

_TEXTS = ("name", "outcome", "reason", "basis", "challenger")
_NUMBERS = ("champion", "former")
_SIDES = ("against_champion", "against_base")


@dataclass(frozen=True)
class Decision:
    """`name` is the registered model; a contender is written as "outlinevec-static/3".

    `champion` is the version that holds the alias afterwards, and `former` the one before.
    """

    name: str
    outcome: Outcome
    reason: str
    basis: str  # what decided: "benchmarks", "label-free tasks", "by hand", ...
    challenger: str
    champion: int | None
    former: int | None
    against_champion: tuple[Comparison, ...] = ()
    against_base: tuple[Comparison, ...] = ()
    time: int = 0  # milliseconds since 1970
    setback: float = 0.0  # of the challenger, if it passed; see `Attempt`

    @property
    def moves(self) -> bool:
        return self.champion != self.former

    @property
    def verb(self) -> str:
        """What became of the challenger."""
        if self.outcome == "kept":
            return "stays" if self.reason == UNCHANGED else "refused"
        return "restored" if self.outcome == "rolled back" else self.outcome


def enact(store: Store, decision: Decision) -> Decision:
    """Store a decision, and then move the alias, so that no move is without its record.

    A refusal that is already stored with the same numbers is not stored again.
    """
    client, experiment = store.client, store.experiment(EXPERIMENT)
    key = hashlib.sha256(repr(decision).encode()).hexdigest()
    decision = replace(decision, time=time.time_ns() // 10**6)
    stored = f"tags.decision = '{key}' AND attributes.status = 'FINISHED'"
    if not decision.moves and client.search_runs([experiment], stored, max_results=1):
        return decision
    tags = {field: str(getattr(decision, field) or "") for field in (*_TEXTS, *_NUMBERS, "setback")}
    title = f"{decision.name}: {decision.outcome}"
    run = client.create_run(experiment, decision.time, {**tags, "decision": key}, title).info.run_id
    metrics = [
        Metric(f"{side}/{comparison.name}/{field}", value, decision.time, 0)
        for side in _SIDES
        for comparison in getattr(decision, side)
        for field, value in asdict(comparison).items()
        if isinstance(value, float)
    ]
    client.log_batch(run, metrics)
    if decision.moves:
        client.set_registered_model_alias(decision.name, CHAMPION, str(decision.champion))
    client.set_terminated(run)
    return decision


def decisions(store: Store, name: str) -> list[Decision]:
    """Oldest first. One that was cut short counts only if it did move the alias."""
    runs = list(
        paged(store.client.search_runs, [store.experiment(EXPERIMENT)], f"tags.name = '{name}'")
    )
    holder = champion(store, name)
    held, found = holder.number if holder else None, []
    for run in sorted(runs, key=lambda run: -run.info.start_time):
        decision = _read(run)
        if run.info.status == "FINISHED" or (decision.moves and decision.champion == held):
            found.append(decision)
            held = decision.former
    return found[::-1]


def attempt_of(history: list[Decision], offer: Decision) -> Attempt:
    """Each trained model counts once, and keeps its number. The base model never counts."""
    since = time.time_ns() // 10**6 - YEAR
    judged = [one for one in history if one.against_champion and one.time > since]
    named = dict.fromkeys(one.challenger for one in [*judged, offer])
    tried = [label for label in named if not label.startswith(f"{family_name(BASE)}/")]
    number = 1 + tried.index(offer.challenger) if offer.challenger in tried else len(tried) or 1
    return Attempt(number, next((one.setback for one in reversed(history) if one.moves), 0.0))


def awaiting_approval(history: list[Decision]) -> Decision | None:
    """Only the last to pass against the present champion can be approved."""
    for decision in reversed(history):
        if decision.moves:
            break
        if decision.outcome == "awaiting approval":
            return decision
    return None


def reigns(history: list[Decision]) -> dict[int | None, list[tuple[int, int | None]]]:
    """For each version, from when until when it was champion."""
    moves = [decision for decision in history if decision.moves]
    found = defaultdict(list)
    for move, end in zip(moves, [*(later.time for later in moves[1:]), None], strict=False):
        found[move.champion].append((move.time, end))
    return dict(found)


def _read(run: Any) -> Decision:
    tags = run.data.tags
    sets: dict[str, dict[str, dict[str, float]]] = {side: defaultdict(dict) for side in _SIDES}
    for key, value in run.data.metrics.items():
        side, name, field = key.split("/")
        sets[side][name][field] = value
    fields: dict[str, Any] = {field: tags[field] for field in _TEXTS}
    fields |= {field: int(tags[field]) if tags[field] else None for field in _NUMBERS}
    for side, found in sets.items():
        fields[side] = in_order([Comparison(name, **values) for name, values in found.items()])
    return Decision(**fields, time=run.info.start_time, setback=float(tags.get("setback") or 0))
