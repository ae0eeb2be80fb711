"""A run's contenders side by side in MLflow: the same metrics, from the same queries."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from outlinevec.registry.store import Store
from outlinevec.registry.tracking import find_run, new_run, running

EXPERIMENT = "outlinevec-comparison"
VIEW = "latest"
SCORE = "dev.score"  # the mean that the gate decides on
_SELF_NAMED = ("trained", "experiment")  # MLflow shows some twenty letters of a name


@dataclass(frozen=True)
class Contender:
    role: str  # champion, challenger, trained, experiment, base, ...
    name: str
    metrics: Mapping[str, float]
    trained_on: str = ""  # the corpus's version


def log_comparison(store: Store, contenders: Sequence[Contender], corpus: str) -> None:
    """`corpus` is the version that all were scored on. The same comparison is logged once.

    An experiment joins the last comparison in which the champion had the very same scores.
    """
    client, experiment = store.client, store.experiment(EXPERIMENT)
    key = _digest(contenders, corpus)
    queries = _digest([one for one in contenders if one.role == "champion"], corpus)
    if any(one.role == "experiment" for one in contenders):
        earlier = find_run(store, "queries", queries, EXPERIMENT)
        key = client.get_run(earlier.id).data.tags["comparison"] if earlier else key
    finished = f"tags.comparison = '{key}' AND attributes.status = 'FINISHED'"
    logged = {run.data.tags.get("row") for run in client.search_runs([experiment], finished)}
    for one in contenders:
        if (row := _digest([one], corpus)) not in logged:
            tags = {"role": one.role, "trained_on": one.trained_on[:8]}
            tags |= {"comparison": key, "queries": queries, "row": row}
            name = one.name if one.role in _SELF_NAMED else f"{one.role}: {one.name}"
            with running(new_run(store, name, tags, EXPERIMENT)) as run:
                run.log(metrics=one.metrics)
                run.log_corpus(corpus, "evaluation")
    names = sorted({name for one in contenders for name in one.metrics} - {SCORE})
    columns = [f"metrics.`{name}`" for name in (SCORE, *names)]
    view = {
        "searchFilter": f"tags.comparison = '{key}'",
        "orderByKey": f"metrics.`{SCORE}`",
        "orderByAsc": False,
        "selectedColumns": [*columns, "tags.`trained_on`"],
        "columnOrder": columns,  # a laptop's screen has room for the first three
    }
    # This is how MLflow's own Share button stores a view.
    client.set_experiment_tag(experiment, f"mlflow.sharedViewState.{VIEW}", json.dumps(view))


def _digest(contenders: Sequence[Contender], corpus: str) -> str:
    return hashlib.sha256(repr((contenders, corpus)).encode()).hexdigest()[:8]


def comparison_page(store: Store) -> str:
    """The part of its address that follows the server's."""
    experiment = store.experiment(EXPERIMENT)
    if f"mlflow.sharedViewState.{VIEW}" not in store.client.get_experiment(experiment).tags:
        store.client.set_experiment_tag(experiment, f"mlflow.sharedViewState.{VIEW}", "{}")
    return f"#/experiments/{experiment}/runs?workflowType=machine_learning&viewStateShareKey={VIEW}"
