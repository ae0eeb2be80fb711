"""Table II of the CSE paper, and its curves of loss and correlation."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from outlinevec.corpus.examples import Ints
from outlinevec.evaluation.pairs import Floats
from outlinevec.evaluation.similarity import Similarity, pearson, spearman
from outlinevec.models.network import Network
from outlinevec.storage import read_json, write_json
from outlinevec.training.loop import Check
from outlinevec_flows.papers.experiment import UNTRAINED, Experiment
from outlinevec_flows.papers.figures import save_plot, with_interval
from outlinevec_flows.report.summary import markdown_table
from outlinevec_flows.versioning.fingerprints import digest, fingerprint_file

Predictions = dict[str, dict[str, list[float]]]  # by task and split

_PAPER = {
    "skip-thought": {"sick": "0.617 / 0.551", "stsb": "0.422 / 0.411"},
    "cse1": {"sick": "0.655 / 0.589", "stsb": "0.490 / 0.486"},
    "cse2": {"sick": "0.658 / 0.587", "stsb": "0.520 / 0.517"},
}


@dataclass(frozen=True)
class _Course:
    curve: list[Check]
    predictions: dict[int, Predictions]  # by step

    def dev_pearson(self, name: str, task: Similarity) -> dict[int, float]:
        return {
            step: pearson(np.array(found[name]["dev"]), task.labels("dev"))
            for step, found in self.predictions.items()
        }


def page(experiment: Experiment, plot: Path) -> Iterator[str]:
    tasks = {
        name: task
        for name, task in experiment.benchmarks.tasks.items()
        if isinstance(task, Similarity) and "train" in task.pairs
    }

    def predict(network: Network[Any]) -> Predictions:
        encode = experiment.embedder(network).encode
        return {
            name: {split: values.tolist() for split, values in task.probed(encode).items()}
            for name, task in tasks.items()
        }

    courses = {key: _train(experiment, key, predict) for key in _PAPER}
    courses[UNTRAINED] = _Course([], {0: predict(experiment.untrained())})
    yield "# The CSE paper"
    yield experiment.conditions()
    yield (
        "The paper trained for 1,000,000 steps on DailyDialog at width 512, and reports the best "
        f"of 20 checkpoints. Ours is the best of {len(courses['cse2'].curve)} on development pairs."
    )
    yield "## Table II: relatedness, by the probe"
    yield from experiment.absent("sick", "stsb")
    for name, task in tasks.items():
        yield _table(courses, name, task)
    yield "## Curves"
    yield save_plot(_curves(courses, tasks), plot, "Loss and correlation over checkpoints")


def _train(
    experiment: Experiment, key: str, predict: Callable[[Network[Any]], Predictions]
) -> _Course:
    """The predictions are kept beside the checkpoint, since earlier weights are not."""
    checkpoint, workspace = experiment.checkpoint(key), experiment.workspace
    scored_on = [workspace.benchmarks, fingerprint_file(workspace, "evaluate")]
    identity = digest(scored_on, experiment.params.benchmarks, checkpoint.identity)
    path = checkpoint.path.with_suffix(".json")
    if not path.exists() or (kept := read_json(path))["identity"] != identity:
        checkpoint.path.unlink(missing_ok=True)
        write_json(path, kept := {"identity": identity, "steps": {}})

    def at_check(network: Network[Any], step: int) -> None:
        kept["steps"][str(step)] = predict(network)
        write_json(path, kept)

    _, trained = experiment.train(key, at_check)
    return _Course(trained.curve, {int(step): found for step, found in kept["steps"].items()})


def _table(courses: Mapping[str, _Course], name: str, task: Similarity) -> str:
    gold = task.labels("test")

    def correlation(measure: Callable[[Floats, Floats], float], given: Floats, at: Ints) -> float:
        return measure(given[at], gold[at])

    rows = [[name, "Pearson", "Spearman", "at step", "paper, Pearson / Spearman"]]
    for key, course in courses.items():
        merit = course.dev_pearson(name, task)
        step = max(merit, key=merit.__getitem__)
        predicted = np.array(course.predictions[step][name]["test"])
        scores = (partial(correlation, measure, predicted) for measure in (pearson, spearman))
        shown = (with_interval(score, len(gold)) for score in scores)
        rows.append([key, *shown, f"{step:,}", _PAPER.get(key, {}).get(name, "")])
    return markdown_table(rows)


def _curves(courses: Mapping[str, _Course], tasks: Mapping[str, Similarity]) -> Figure:
    figure = Figure((3.3 * (1 + len(tasks)), 3), layout="constrained")
    losses, *panels = figure.subplots(1, 1 + len(tasks), squeeze=False)[0]
    losses.set(xlabel="step", title="loss: development, and training dotted", ylabel="nats")
    for number, key in enumerate(_PAPER):
        curve, colour = courses[key].curve, f"C{number}"
        steps = [check.step for check in curve]
        losses.plot(steps, [check.dev_loss for check in curve], ".-", color=colour, label=key)
        losses.plot(steps, [check.train_loss for check in curve], ":", color=colour)
        for axes, (name, task) in zip(panels, tasks.items(), strict=True):
            merit = courses[key].dev_pearson(name, task)
            axes.plot(list(merit), list(merit.values()), ".-", color=colour)
    for axes, (name, task) in zip(panels, tasks.items(), strict=True):
        start = courses[UNTRAINED].dev_pearson(name, task)[0]
        axes.axhline(start, color="grey", linestyle="--", label=UNTRAINED)
        axes.set(xlabel="step", title=f"{name}: development Pearson")
        axes.legend()
    losses.legend()
    return figure
