"""Sets a run's champion, families, base and BM25 side by side in MLflow."""

from collections.abc import Mapping

from outlinevec.evaluation.comparison import DevelopmentSets
from outlinevec.evaluation.results import BM25, FUSED, Results
from outlinevec.models.families import FAMILIES
from outlinevec.registry.comparing import SCORE, Contender, log_comparison
from outlinevec.registry.gate import Gate
from outlinevec.registry.store import Store
from outlinevec.registry.tracking import CORPUS
from outlinevec.registry.versions import Version

Roles = Mapping[str, Version | None]  # a family's key stands for its model of this run


def compare(store: Store, gate: Gate, roles: Roles, results: Results, corpus: str) -> None:
    log_comparison(store, contenders(gate, roles, results), corpus)


def contenders(gate: Gate, roles: Roles, results: Results) -> list[Contender]:
    """The gate scores each model on the present data, an earlier champion too."""
    families = roles.keys() & FAMILIES.keys()
    shown = {version.source for role, version in roles.items() if version and role not in families}
    rows = []
    for role, version in roles.items():
        if version is None or (role in families and version.source in shown):
            continue
        if not isinstance(marks := gate.marks(version), str):
            scores = metrics(gate.sets, {task: ranks.mean() for task, ranks in marks.ranks.items()})
            trained_on = "" if version.family == "base" else version.tags.get(CORPUS, "")
            role = "trained" if role in families else role
            rows.append(Contender(role, version.exact_name, scores, trained_on))
    names = _names(gate.sets)
    for row, label in ((BM25, "BM25"), (FUSED, "base with BM25")):
        if names and set(names.values()) <= (found := results.rows.get(row, {})).keys():
            scores = metrics(gate.sets, {task: found[name] for task, name in names.items()})
            rows.append(Contender("baseline", label, scores))
    return rows


def metrics(sets: DevelopmentSets, scores: Mapping[str, float]) -> dict[str, float]:
    """From a model's score on each development set."""
    named = {name: float(scores[task]) for task, name in _names(sets).items()}
    mean = sum(weight * float(scores[task]) for task, weight in sets.weights.items())
    return {**named, SCORE: mean} if sets.weights else named


def _names(sets: DevelopmentSets) -> dict[str, str]:
    tasks = {**sets.benchmarks, **sets.label_free}
    return {name: f"dev.{name}.{task.metric}" for name, task in tasks.items()}
