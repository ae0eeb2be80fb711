"""Sets a run's champion, challenger, base and BM25 side by side in MLflow."""

from collections.abc import Mapping

from outlinevec.evaluation.results import Results
from outlinevec.registry.comparing import SCORE, Contender, log_comparison
from outlinevec.registry.gate import Gate
from outlinevec.registry.store import Store
from outlinevec.registry.tracking import CORPUS
from outlinevec.registry.versions import Version


def compare(
    store: Store,
    gate: Gate,
    roles: Mapping[str, Version | None],
    results: Results,
    corpus: str,
) -> None:
    """The gate has just scored each model on the present data, an earlier champion too."""
    sets = gate.sets
    tasks = {**sets.benchmarks, **sets.label_free}
    names = {name: f"dev.{name}.{task.metric}" for name, task in tasks.items()}

    def metrics(scores: Mapping[str, float]) -> dict[str, float]:
        mean = sum(weight * scores[name] for name, weight in sets.weights.items())
        named = {names[name]: scores[name] for name in names}
        return {**named, SCORE: mean} if sets.weights else named

    contenders = []
    for role, version in roles.items():
        if version and not isinstance(marks := gate.marks(version), str):
            scores = {name: float(marks.ranks[name].mean()) for name in names}
            trained_on = "" if version.family == "base" else version.tags.get(CORPUS, "")
            contenders.append(Contender(role, version.exact_name, metrics(scores), trained_on))
    if names.values() and set(names.values()) <= (bm25 := results.rows.get("bm25", {})).keys():
        contenders.append(
            Contender("baseline", "BM25", metrics({n: bm25[names[n]] for n in names}))
        )
    log_comparison(store, contenders, corpus)
