"""Table 3 of the structure paper, and the same loss where governors should help most."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from outlinevec.evaluation.copying import copy_chances
from outlinevec.evaluation.pairs import Floats
from outlinevec.models.recurrent.network import Network
from outlinevec_flows.papers.experiment import BASELINE, UNTRAINED
from outlinevec_flows.papers.targets import Mask, Targets, ratio
from outlinevec_flows.report.summary import markdown_table

Networks = Mapping[str, Network[Any]]

_PAPER = {
    "ours": ("0.1456 / 0.1394", "26.9%"),
    "ours-dep": ("0.1467 / 0.1415", "25.8%"),
    BASELINE: ("– / 0.1907", ""),
}
_COMMON_WORDS = 2000


def tables(
    targets: Targets, networks: Networks, untrained: Network[Any], at_equal: Mapping[str, Floats]
) -> Iterator[str]:
    """`at_equal` has each model's `Targets.sums` on vocabulary words, at equal compute."""
    losses = {key: targets.losses(network) for key, network in networks.items()}
    known, every = targets.known, np.ones_like(targets.known)
    rows = [["model", "all words", "vocabulary words", f"less than {BASELINE}"]]
    rows[0] += ["paper", "its saving"]
    for key, loss in losses.items():
        own = key != BASELINE
        saving = targets.saving(loss, losses[BASELINE], known)
        rows.append([key, targets.mean(loss, every) * own, targets.mean(loss, known), saving * own])
        rows[-1] += _PAPER[key]
    rows.append([UNTRAINED, "", targets.mean(targets.losses(untrained), known), "", "", ""])
    yield markdown_table(rows)
    yield (
        f"Nats per token of {len(targets.rows):,} {targets.split} targets, with the full softmax. "
        "The paper's losses (all words / vocabulary words) are in another unit, so compare the "
        "savings. On vocabulary words, `ours` has "
        f"{targets.saving(losses['ours'], losses['ours-dep'], known)} less loss than `ours-dep`; "
        "in the paper it has 1.5% less. On all words the two are not alike: `ours-dep` more often "
        "has only to say that a word is unknown, where `ours` has to say which it is."
    )

    yield "### At equal compute, and with the wrong context"
    rows = [["model", "at equal compute", f"less than {BASELINE}", "rise in the wrong context"]]
    for key, sums in at_equal.items():
        saving = ratio(at_equal[BASELINE] - sums, at_equal[BASELINE], ".1%") * (key != BASELINE)
        rise = targets.losses_in_wrong_contexts(networks[key]) - losses[key]
        rows.append([key, ratio(sums, targets.sums(1, known)), saving])
        rows[-1].append(targets.mean(rise, known, "+.3f"))
    yield markdown_table(rows)
    yield (
        "Nats per vocabulary word. For the last column each fully trained model reads another "
        "target's governors or previous sentence."
    )
    yield "### Where a governor holds a name"
    yield from _names(targets, networks, losses)


def _names(targets: Targets, networks: Networks, losses: Mapping[str, Floats]) -> Iterator[str]:
    names = targets.in_a_governor & ~targets.known
    if not len(holders := np.unique(targets.target_of[names])):
        yield "No target shares a word outside the vocabulary with one of its governors."
        return
    holding = np.isin(targets.target_of, holders)
    named = replace(targets, rows=targets.rows[holders])
    rare = targets.in_a_governor & targets.known & (targets.words >= _COMMON_WORDS)

    def cells(key: str, among: Mask) -> list[str]:
        saving = targets.saving(losses[key], losses[BASELINE], among) * (key != BASELINE)
        return [targets.mean(losses[key], among), saving]

    less = f"less than {BASELINE}"
    rows = [["model", "chance of the name", "its sentence", less, "rare shared words", less]]
    for key, network in networks.items():
        chance = "none"
        if network.oov_variables:
            chances = copy_chances(network, named.corpus, named.split, named.rows)
            chance = named.mean(chances, names[holding], ".1%")
        rows.append([key, chance, *cells(key, holding & targets.known), *cells(key, rare)])
    yield markdown_table(rows)
    yield (
        "A *name* is a word outside the vocabulary that one of the target's governors also holds; "
        f"{len(holders):,} targets have one. Its *chance* is the mean probability that the model "
        "gives to the OOV variables that stand for it. *Its sentence* is the loss on those "
        f"targets' vocabulary words. *Rare shared words* is the loss on the {rare.sum():,} "
        f"vocabulary words that a governor holds and that are not among the {_COMMON_WORDS:,} "
        "commonest."
    )
