"""Table II of the CSE paper, and its curves of loss and correlation."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from outlinevec.corpus.recurrent.examples import Ints
from outlinevec.evaluation.pairs import Floats
from outlinevec.evaluation.similarity import Similarity, pearson, spearman
from outlinevec.models.recurrent.network import Network
from outlinevec_flows.papers.conditions import conditions, plot_losses
from outlinevec_flows.papers.experiment import BASELINE, UNTRAINED, Course, Experiment, Paper
from outlinevec_flows.papers.figures import save_plot, with_interval
from outlinevec_flows.papers.targets import Targets
from outlinevec_flows.report.summary import markdown_table

Predictions = dict[str, dict[str, list[float]]]  # by task and split
ByStep = Mapping[int, Predictions]

PAPER = Paper("cse", (BASELINE, "cse1", "cse2"), "cse2")

_CORRELATIONS = {
    BASELINE: {"sick": "0.617 / 0.551", "stsb": "0.422 / 0.411"},
    "cse1": {"sick": "0.655 / 0.589", "stsb": "0.490 / 0.486"},
    "cse2": {"sick": "0.658 / 0.587", "stsb": "0.520 / 0.517"},
}


def _tasks(experiment: Experiment) -> dict[str, Similarity]:
    return {
        name: task
        for name, task in experiment.benchmarks.tasks.items()
        if isinstance(task, Similarity) and "train" in task.pairs
    }


def _predict(experiment: Experiment, network: Network[Any]) -> Predictions:
    encode = partial(experiment.embedder(network).encode, truncate=True)
    return {
        name: {split: values.tolist() for split, values in task.probed(encode).items()}
        for name, task in _tasks(experiment).items()
    }


def train(experiment: Experiment, key: str) -> Course:
    return experiment.train(key, lambda network, _: _predict(experiment, network))


def page(experiment: Experiment, plot: Path) -> Iterator[str]:
    courses, tasks = {key: train(experiment, key) for key in PAPER.keys}, _tasks(experiment)
    predictions: dict[str, ByStep] = {key: course.observed for key, course in courses.items()}
    predictions[UNTRAINED] = {0: _predict(experiment, experiment.untrained())}
    yield "# The CSE paper's tables"
    yield (
        "The paper trained for 1,000,000 steps on DailyDialog at width 512, and reports the best "
        "of 20 checkpoints. Here each model's checkpoint is chosen on the development pairs."
    )
    yield from conditions(experiment, courses)
    yield "## Table II: relatedness, by the probe"
    yield from experiment.absent("sick", "stsb")
    for name, task in tasks.items():
        yield _relatedness(experiment, predictions, name, task)
    yield "## Next-sentence loss"
    yield from _losses(experiment, courses)
    yield "## Curves"
    figure = _curves(experiment, courses, predictions)
    yield save_plot(figure, plot, "Loss and correlation over checkpoints")


def _dev_pearson(found: ByStep, name: str, task: Similarity) -> dict[int, float]:
    return {s: pearson(np.array(found[s][name]["dev"]), task.labels("dev")) for s in sorted(found)}


def _relatedness(
    experiment: Experiment, predictions: Mapping[str, ByStep], name: str, task: Similarity
) -> str:
    gold = task.labels("test")

    def chosen(key: str, last: int) -> tuple[int, Floats]:
        merit = _dev_pearson(predictions[key], name, task)
        step = max((step for step in merit if step <= last), key=merit.__getitem__)
        return step, np.array(predictions[key][step][name]["test"])

    def shown(measure: Callable[[Floats, Floats], float], given: Floats) -> str:
        return with_interval(lambda at: measure(given[at], gold[at]), len(gold))

    def lead(given: Floats, other: Floats, at: Ints) -> float:
        return pearson(given[at], gold[at]) - pearson(other[at], gold[at])

    rows = [[name, "Pearson", "Spearman", "at step", f"Pearson over {BASELINE}"]]
    rows[0] += ["the same at equal compute", "paper, Pearson / Spearman"]
    for key in predictions:
        step, given = chosen(key, experiment.schedule.steps)
        rows.append([key, shown(pearson, given), shown(spearman, given), f"{step:,}"])
        for last in (lambda _: experiment.schedule.steps, experiment.equal_steps):
            if key in (BASELINE, UNTRAINED):
                rows[-1].append("")
            else:
                own, other = (chosen(one, last(one))[1] for one in (key, BASELINE))
                rows[-1].append(with_interval(partial(lead, own, other), len(gold), "+.3f"))
        rows[-1].append(_CORRELATIONS.get(key, {}).get(name, ""))
    return markdown_table(rows)


def _losses(experiment: Experiment, courses: Mapping[str, Course]) -> Iterator[str]:
    targets = Targets.sample(experiment.corpus, experiment.params.evaluate.loss_targets)
    losses = {key: targets.losses(course.network) for key, course in courses.items()}
    rows = [["next sentence by", "vocabulary words", f"less than {BASELINE}", "less than cse1"]]
    rows[0] += ["rise in the wrong context", "training loss at the end"]
    for key, course in courses.items():
        loss, known = losses[key], targets.known
        rise = targets.losses_in_wrong_contexts(course.network) - loss
        rows.append(
            [
                key,
                targets.mean(loss, known),
                targets.saving(loss, losses[BASELINE], known) * (key != BASELINE),
                targets.saving(loss, losses["cse1"], known) * (key == "cse2"),
                targets.mean(rise, known, "+.3f"),
                f"{course.trained.curve[-1].train_loss:.3f}",
            ]
        )
    yield markdown_table(rows)
    yield (
        f"Nats per token of {len(targets.rows):,} {targets.split} targets, at each model's "
        "checkpoint with the lowest development loss. In the wrong context a model reads the "
        "sentences before another target. The training loss is the objective's mean since the "
        "last check but one, with the sampled softmax."
    )


def _curves(
    experiment: Experiment, courses: Mapping[str, Course], predictions: Mapping[str, ByStep]
) -> Figure:
    tasks = _tasks(experiment)
    lines = 1 + -(-len(tasks) // 2)
    figure = Figure((9, 3.2 * lines), layout="constrained")
    plot_losses(experiment, courses, *(figure.add_subplot(lines, 2, n) for n in (1, 2)))
    for place, (name, task) in enumerate(tasks.items(), 3):
        axes = figure.add_subplot(lines, 2, place)
        for key in courses:
            merit = _dev_pearson(predictions[key], name, task)
            axes.plot(list(merit), list(merit.values()), ".-")
        start = _dev_pearson(predictions[UNTRAINED], name, task)[0]
        axes.axhline(start, color="grey", linestyle="--", label=UNTRAINED)
        axes.set(xlabel="step", title=f"{name}: development Pearson")
        axes.legend()
    return figure
