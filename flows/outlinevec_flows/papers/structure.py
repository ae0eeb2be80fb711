"""Tables 2, 3 and 4 of Lee and Park's paper."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from outlinevec.evaluation.paraphrase import Paraphrase
from outlinevec.models.recurrent.network import Network
from outlinevec_flows.papers import dependencies, target_loss
from outlinevec_flows.papers.conditions import conditions, plot_losses
from outlinevec_flows.papers.experiment import BASELINE, UNTRAINED, Course, Experiment, Paper
from outlinevec_flows.papers.figures import save_plot, with_interval
from outlinevec_flows.papers.targets import Targets
from outlinevec_flows.report.summary import markdown_table

PAPER = Paper("structure", ("ours", "ours-dep", BASELINE), "ours")

_ACCURACIES = {"ours": "0.72", BASELINE: "0.67"}


def train(experiment: Experiment, key: str, targets: Targets) -> Course:
    def observe(network: Network[Any], step: int) -> list[float] | None:
        if step != experiment.equal_steps(key):
            return None
        return list(map(float, targets.sums(targets.losses(network), targets.known)))

    return experiment.train(key, observe)


def page(experiment: Experiment, plot: Path) -> Iterator[str]:
    targets = Targets.sample(experiment.corpus, experiment.params.evaluate.loss_targets)
    courses = {key: train(experiment, key, targets) for key in PAPER.keys}
    networks = {key: course.network for key, course in courses.items()}
    untrained, figure = experiment.untrained(), Figure((9, 6.4), layout="constrained")
    panels = figure.subplot_mosaic([["steps", "compute"], ["norms", "rises"]])
    plot_losses(experiment, courses, panels["steps"], panels["compute"])

    yield "# The structure paper's tables"
    yield "The paper trained for 300,000 steps on 807,647 Wikipedia articles."
    yield from conditions(experiment, courses)
    yield "## Table 2: dependency weights"
    yield from dependencies.table(experiment, networks["ours"], targets, panels)
    yield "## Table 3: target-sentence loss"
    at_equal = {
        key: np.array(course.observed[experiment.equal_steps(key)])
        for key, course in courses.items()
    }
    yield from target_loss.tables(targets, networks, untrained, at_equal)
    yield "## Table 4: paraphrase detection"
    yield from experiment.absent("mrpc")
    for name, task in experiment.benchmarks.tasks.items():
        if isinstance(task, Paraphrase):
            yield _paraphrases(experiment, {**networks, UNTRAINED: untrained}, name, task)
    yield "## Curves"
    yield save_plot(figure, plot, "Learning curves and dependency weights")


def _paraphrases(
    experiment: Experiment, networks: Mapping[str, Network[Any]], name: str, task: Paraphrase
) -> str:
    gold = task.labels("test")
    answers = {
        key: task.probed(partial(experiment.embedder(network).encode, truncate=True))["test"]
        for key, network in networks.items()
    }
    answers["majority class"] = np.full(len(gold), task.labels("train").mean() >= 0.5)
    right = {key: (given == gold).astype(float) for key, given in answers.items()}
    table = [["model", f"{name} accuracy", f"more than {BASELINE}", "paper, on MRPC"]]
    for key, own in right.items():
        accuracy = with_interval(partial(_mean_of, own), len(gold))
        more = with_interval(partial(_mean_of, own - right[BASELINE]), len(gold), "+.3f")
        table.append([key, accuracy, more * (key != BASELINE), _ACCURACIES.get(key, "")])
    return markdown_table(table)


def _mean_of(values: Any, places: Any) -> float:
    return float(values[places].mean())
