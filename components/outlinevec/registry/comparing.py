"""A run's contenders side by side in MLflow: the same metrics, from the same queries."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from outlinevec.registry.store import Store
from outlinevec.registry.tracking import new_run, running

EXPERIMENT = "outlinevec-comparison"
VIEW = "latest"
SCORE = "dev.score"  # the mean that the gate decides on


@dataclass(frozen=True)
class Contender:
    role: str  # champion, challenger, base, ...
    name: str
    metrics: Mapping[str, float]
    trained_on: str = ""  # the corpus's version


def log_comparison(store: Store, contenders: Sequence[Contender], corpus: str) -> None:
    """`corpus` is the version that all were scored on. The same comparison is logged once."""
    client, experiment = store.client, store.experiment(EXPERIMENT)
    key = hashlib.sha256(repr((contenders, corpus)).encode()).hexdigest()[:8]
    finished = f"tags.comparison = '{key}' AND attributes.status = 'FINISHED'"
    logged = {run.data.tags["role"] for run in client.search_runs([experiment], finished)}
    for one in contenders:
        if one.role not in logged:
            tags = {"comparison": key, "role": one.role, "trained_on": one.trained_on[:8]}
            run = new_run(store, f"{one.role}: {one.name} ({key})", tags, EXPERIMENT)
            with running(run):
                run.log(metrics=one.metrics)
                run.log_corpus(corpus, "evaluation")
    names = sorted({name for one in contenders for name in one.metrics} - {SCORE})
    view = {
        "searchFilter": f"tags.comparison = '{key}'",
        "orderByKey": f"metrics.`{SCORE}`",
        "orderByAsc": False,
        "selectedColumns": [
            "attributes.`Dataset`",
            *(f"metrics.`{name}`" for name in (SCORE, *names)),
            "tags.`trained_on`",
        ],
    }
    # This is how MLflow's own Share button stores a view.
    client.set_experiment_tag(experiment, f"mlflow.sharedViewState.{VIEW}", json.dumps(view))


def comparison_page(store: Store) -> str:
    """The part of its address that follows the server's."""
    experiment = store.experiment(EXPERIMENT)
    if f"mlflow.sharedViewState.{VIEW}" not in store.client.get_experiment(experiment).tags:
        store.client.set_experiment_tag(experiment, f"mlflow.sharedViewState.{VIEW}", "{}")
    return f"#/experiments/{experiment}/runs?workflowType=machine_learning&viewStateShareKey={VIEW}"
