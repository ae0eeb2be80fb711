"""Table 2 of the structure paper: how much each kind of governor counts."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from outlinevec.document import window_kind
from outlinevec.evaluation.pairs import Floats
from outlinevec.models.recurrent.network import Network
from outlinevec.training.batches import held_out_rows
from outlinevec_flows.papers.experiment import Experiment
from outlinevec_flows.papers.targets import Targets
from outlinevec_flows.report.summary import markdown_table

_PAPER = {
    **dict.fromkeys(("heading1", "heading2", "heading3"), 2.30),
    "heading4": 0.24,
    "heading5": 1.40,
    **dict.fromkeys(("title", "list", "footnote", "link", "window-1"), 1.00),
}
_SHARE_OF_TARGETS = 8  # each kind is scored three times, so it gets an eighth of Table 3's targets


def table(
    experiment: Experiment, network: Network[Any], targets: Targets, panels: Mapping[Any, Axes]
) -> Iterator[str]:
    after, before = (n.state_dict()["W"].cpu().numpy() for n in (network, experiment.untrained()))
    kinds = network.shape.kinds
    norms, moves = (np.linalg.norm(w, axis=(1, 2)) for w in (after, after - before))
    ratios, moves = (values / values[kinds.index(window_kind(-1))] for values in (norms, moves))
    rows = [["kind", "paper", "‖W‖ / ‖W of window-1‖", "change in W, likewise", "examples"]]
    rows[0] += ["rise if withheld", "rise if swapped"]
    means = np.zeros((2, len(kinds)))
    for place, kind in enumerate(kinds):
        paper = f"{_PAPER[kind]:.2f}" if kind in _PAPER else ""
        examples = experiment.summary["examples_per_kind"][kind]
        rows.append([kind, paper, f"{ratios[place]:.2f}", f"{moves[place]:.2f}", f"{examples:,}"])
        if not len((governed := governed_by(kind, targets)).rows):
            rows[-1] += ["", ""]
            continue
        for way, rise in enumerate(rises(network, governed, kind)):
            rows[-1].append(governed.mean(rise, governed.known, "+.3f"))
            means[way, place] = rise[governed.known].mean()
    yield markdown_table(rows)
    yield (
        f"A rise is in nats per vocabulary word, on {targets.split} targets that have a governor "
        "of that kind. *Withheld* leaves those governors out, which also puts the model in a "
        "state that it may never have been trained in. *Swapped* puts other governors of the "
        "same kind in their place, so it measures only what their words are worth."
    )
    weights = {"paper": [_PAPER.get(kind, 0) for kind in kinds], "here": ratios}
    _bars(panels["norms"], kinds, weights, "‖W‖ relative to window-1")
    _bars(panels["rises"], kinds, {"withheld": means[0], "swapped": means[1]}, "rise in loss, nats")


def governed_by(kind: str, targets: Targets) -> Targets:
    examples = targets.corpus.examples[targets.split]
    places = np.flatnonzero(examples.governor_kinds == targets.corpus.kinds.index(kind))
    rows = np.unique(np.searchsorted(examples.governor_offsets, places, side="right") - 1)
    most = -(-len(targets.rows) // _SHARE_OF_TARGETS)
    return replace(targets, rows=rows[held_out_rows(len(rows), most)])


def rises(network: Network[Any], targets: Targets, kind: str) -> tuple[Floats, Floats]:
    """Each token's, with the kind withheld and with it swapped."""
    corpus, examples = targets.corpus, targets.corpus.examples[targets.split]
    texts, own = examples.governor_texts.copy(), examples.governor_kinds == corpus.kinds.index(kind)
    texts[own] = np.random.default_rng(0).permutation(texts[own])
    swapped = replace(corpus, examples={targets.split: replace(examples, governor_texts=texts)})
    usual = targets.losses(network)
    return (
        targets.losses(network, withheld=kind) - usual,
        replace(targets, corpus=swapped).losses(network) - usual,
    )


def _bars(axes: Axes, kinds: tuple[str, ...], pair: Mapping[str, Any], title: str) -> None:
    places = np.arange(len(kinds))
    for shift, (label, heights) in zip((-0.2, 0.2), pair.items(), strict=True):
        axes.bar(places + shift, heights, 0.4, label=label)
    axes.set_xticks(places, kinds, rotation=50, ha="right")
    axes.set_title(title)
    axes.legend()
