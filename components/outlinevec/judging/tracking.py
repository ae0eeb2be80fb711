"""Logs what `compare` found to MLflow: a run for each system, with numbers and no words."""

import hashlib
from dataclasses import asdict

from outlinevec.judging.comparison import METRICS, Comparison
from outlinevec.registry.store import Store
from outlinevec.registry.tracking import new_run, running

EXPERIMENT = "outlinevec-questions"


def log_questions(store: Store, found: Comparison) -> None:
    """The same result is logged once."""
    key = hashlib.sha256(repr((found.questions, found.systems)).encode()).hexdigest()[:8]
    finished = f"tags.comparison = '{key}' AND attributes.status = 'FINISHED'"
    runs = store.client.search_runs([store.experiment(EXPERIMENT)], finished)
    for name in found.systems.keys() - {run.info.run_name for run in runs}:
        one = found.systems[name]
        metrics = {metric: getattr(one, metric) for metric in (*METRICS, "unjudged")}
        for metric, gain in one.champion_gain.items():
            metrics |= {
                f"champion.{metric}.{k}": v for k, v in asdict(gain).items() if v is not None
            }
        with running(new_run(store, name, {"comparison": key}, EXPERIMENT)) as run:
            run.log(metrics=metrics, params={"model": one.model, "questions": found.questions})
