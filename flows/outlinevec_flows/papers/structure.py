"""Tables 2, 3 and 4 of Lee and Park's paper."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from outlinevec.corpus.splits import Split
from outlinevec.document import window_kind
from outlinevec.evaluation.paraphrase import Paraphrase
from outlinevec.models.network import Network
from outlinevec.training.batches import held_out_rows
from outlinevec.training.held_out import held_out_loss
from outlinevec_flows.papers.experiment import UNTRAINED, Experiment
from outlinevec_flows.papers.figures import save_plot, with_interval
from outlinevec_flows.report.summary import markdown_table

Networks = Mapping[str, Network[Any]]

_BASELINE = "skip-thought"
_WEIGHTS = {
    **dict.fromkeys(("heading1", "heading2", "heading3"), 2.30),
    "heading4": 0.24,
    "heading5": 1.40,
    **dict.fromkeys(("title", "list", "footnote", "link", "window-1"), 1.00),
}
_LOSSES = {
    "ours": ("0.1456 / 0.1394", "26.9%"),
    "ours-dep": ("0.1467 / 0.1415", "25.8%"),
    _BASELINE: ("– / 0.1907", ""),
}
_ACCURACIES = {"ours": "0.72", _BASELINE: "0.67"}


def page(experiment: Experiment, plot: Path) -> Iterator[str]:
    trained = {key: experiment.train(key) for key in _LOSSES}
    networks = {key: network for key, (network, _) in trained.items()}
    networks[UNTRAINED] = experiment.untrained()
    kept = ", ".join(f"{key} {result.best.step:,}" for key, (_, result) in trained.items())
    yield "# The structure paper"
    yield f"{experiment.conditions()} The steps kept, by development loss: {kept}."
    yield "The paper trained for 300,000 steps on 807,647 Wikipedia articles."
    yield "## Table 2: dependency weights"
    yield from _weights(experiment, networks, plot)
    yield "## Table 3: target-sentence loss"
    yield from _losses(experiment, networks)
    yield "## Table 4: paraphrase detection"
    yield from experiment.absent("mrpc")
    for name, task in experiment.benchmarks.tasks.items():
        if isinstance(task, Paraphrase):
            yield _paraphrases(experiment, networks, name, task)


def _weights(experiment: Experiment, networks: Networks, plot: Path) -> Iterator[str]:
    after, before = (networks[key].state_dict()["W"].cpu().numpy() for key in ("ours", UNTRAINED))
    kinds = networks["ours"].shape.kinds
    norms, moves = (np.linalg.norm(w, axis=(1, 2)) for w in (after, after - before))
    ratios, moves = (values / values[kinds.index(window_kind(-1))] for values in (norms, moves))
    rows = [["kind", "paper", "‖W‖ / ‖W of window-1‖", "change in W, likewise", "examples"]]
    for kind, ratio, move in zip(kinds, ratios, moves, strict=True):
        paper = f"{_WEIGHTS[kind]:.2f}" if kind in _WEIGHTS else ""
        examples = experiment.summary["examples_per_kind"][kind]
        rows.append([kind, paper, f"{ratio:.2f}", f"{move:.2f}", f"{examples:,}"])
    yield markdown_table(rows)

    figure, places = Figure((7, 3.2), layout="constrained"), np.arange(len(kinds))
    axes = figure.subplots()
    axes.bar(places - 0.2, [_WEIGHTS.get(kind, 0) for kind in kinds], 0.4, label="paper")
    axes.bar(places + 0.2, ratios, 0.4, label="outlinevec")
    axes.set_xticks(places, kinds, rotation=40, ha="right")
    axes.set_ylabel("‖W‖ relative to window-1")
    axes.legend()
    yield save_plot(figure, plot, "Dependency weights")


def _losses(experiment: Experiment, networks: Networks) -> Iterator[str]:
    corpus = experiment.corpus
    split: Split = "test" if len(corpus.examples["test"]) else "dev"
    rows = held_out_rows(len(corpus.examples[split]), experiment.params.evaluate.loss_targets)
    tokens = np.diff(corpus.texts.offsets)[corpus.draw(split, rows).targets] + 1
    target = np.repeat(np.arange(len(rows)), tokens)
    losses = {key: held_out_loss(network, corpus, split, rows) for key, network in networks.items()}
    known = losses[_BASELINE].in_vocabulary
    sums = {key: np.bincount(target, loss.tokens * known) for key, loss in losses.items()}

    def ratio(above: Any, below: Any, form: str = ".3f") -> str:
        return with_interval(lambda at: above[at].sum() / below[at].sum(), len(rows), form)

    table = [
        ["model", "all words", "vocabulary words", f"less than {_BASELINE}", "paper", "its saving"]
    ]
    for key, loss in losses.items():
        ours = key.startswith("ours")
        table.append(
            [
                key,
                ratio(np.bincount(target, loss.tokens), tokens) if ours else "",
                ratio(sums[key], np.bincount(target, known)),
                ratio(sums[_BASELINE] - sums[key], sums[_BASELINE], ".1%") if ours else "",
                *_LOSSES.get(key, ("", "")),
            ]
        )
    yield markdown_table(table)
    yield (
        f"Nats per token of {len(rows):,} {split} targets, with the full softmax. The paper's "
        "losses (all words / vocabulary words) are in another unit, so compare the savings."
    )


def _paraphrases(experiment: Experiment, networks: Networks, name: str, task: Paraphrase) -> str:
    gold = task.labels("test")
    answers = {
        key: task.probed(experiment.embedder(network).encode)["test"]
        for key, network in networks.items()
    }
    answers["majority class"] = np.full(len(gold), task.labels("train").mean() >= 0.5)
    table = [["model", f"{name} accuracy", "paper, on MRPC"]]
    for key, given in answers.items():
        accuracy = with_interval(partial(_mean_of, given == gold), len(gold))
        table.append([key, accuracy, _ACCURACIES.get(key, "")])
    return markdown_table(table)


def _mean_of(values: Any, places: Any) -> float:
    return float(values[places].mean())
