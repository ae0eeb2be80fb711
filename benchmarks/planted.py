"""Whether the recurrent families learn what was planted for them, and no more.

Usage: python benchmarks/planted.py [FAMILY ...] [--seeds N] [--steps N]
"""

import tempfile
from argparse import ArgumentParser
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from planted_corpus import UNSEEN, blind_loss, least_loss, planted

from outlinevec.corpus.recurrent.examples import Ints, PreparedCorpus
from outlinevec.models.recurrent.held_out import held_out_loss
from outlinevec.models.recurrent.learner import RecurrentLearner
from outlinevec.models.recurrent.network import Network
from outlinevec.models.recurrent.ours import Ours
from outlinevec.models.recurrent.settings import RecurrentSettings
from outlinevec.training.loop import train
from outlinevec.training.settings import Schedule

SETTINGS = {
    "pages": RecurrentSettings(48, "adam", learning_rate=0.01, batch_size=32),
    # As in CSE's paper, the context vector has a word's size.
    "dialogues": RecurrentSettings(32, "adam", learning_rate=0.02, batch_size=32),
}
FILES = {"pages": 300, "dialogues": 60}
STEPS = {"pages": 1000, "dialogues": 700}
# At the others' rate its encoder stays stalled, so it takes more and smaller steps.
OWN_RATES, OWN_STEPS = {"ours-dep": 0.003}, {"ours-dep": 2000}
STEPS_BETWEEN_CHECKS = 50
IN_USE = 0.25  # nats below the blind loss, from which a model counts as using its context


@dataclass(frozen=True)
class Result:
    network: Network[Any]
    loss: float
    onset: int | None  # the first check at which the context was in use


def _claims(corpus: PreparedCorpus) -> Ints:
    return np.arange(len(corpus.examples["test"]))


def claim_loss(network: Network[Any], corpus: PreparedCorpus, withheld: str | None = None) -> float:
    """Nats for the vocabulary words of a test claim."""
    loss = held_out_loss(network, corpus, "test", _claims(corpus), withheld=withheld)
    return float(loss.tokens[loss.in_vocabulary].sum() / len(_claims(corpus)))


def learn(name: str, corpus: PreparedCorpus, family: str, steps: int, seed: int) -> Result:
    schedule = Schedule(steps, steps // STEPS_BETWEEN_CHECKS, dev_targets=128)
    rate = OWN_RATES.get(family, SETTINGS[name].learning_rate)
    settings = replace(SETTINGS[name], learning_rate=rate)
    learner = RecurrentLearner(family, corpus, settings, schedule, seed)
    curve = train(learner, schedule).curve
    words = held_out_loss(learner.network, corpus, "test", _claims(corpus)[:1]).in_vocabulary.sum()
    using = (check.step for check in curve if check.dev_loss * words < blind_loss(name) - IN_USE)
    return Result(learner.network, claim_loss(learner.network, corpus), next(using, None))


def swapped(corpus: PreparedCorpus, kind: str) -> PreparedCorpus:
    """Each test claim has another's governor of this kind."""
    test = corpus.examples["test"]
    texts, own = test.governor_texts.copy(), test.governor_kinds == corpus.kinds.index(kind)
    texts[own] = np.random.default_rng(0).permutation(texts[own])
    return replace(corpus, examples={"test": replace(test, governor_texts=texts)})


def _stood_for(network: Network[Any], corpus: PreparedCorpus, claim: int) -> dict[int, int]:
    """The name behind each OOV variable, read from the governors and not from the labels."""
    test, shape, names = corpus.examples["test"], network.shape, dict[int, int]()
    for place in range(*test.governor_offsets[claim : claim + 2]):
        if (kind := corpus.kinds[test.governor_kinds[place]]) in shape.kinds:
            tokens = corpus.texts.padded(test.governor_texts[place : place + 1])[0]
            unknown = tokens[tokens >= shape.vocabulary_size].tolist()
            first = shape.vocabulary_size + shape.kinds.index(kind) * 2 * shape.oov_positions
            names |= dict(enumerate(unknown, first))
            names |= dict(enumerate(unknown[::-1], first + shape.oov_positions))
    return names


@torch.no_grad()
def copied(network: Ours, corpus: PreparedCorpus) -> NDArray[np.float64]:
    """For each of a claim's names, how often the likeliest class is a variable for it."""
    claims, states = _claims(corpus), list[torch.Tensor]()
    with network.decoder.register_forward_hook(lambda _, __, found: states.append(found)):
        held_out_loss(network, corpus, "test", claims)
    logits = torch.cat(states) @ network.softmax.weight.weight.T + network.softmax.bias.weight.T
    likeliest = logits.argmax(dim=1).view(len(claims), -1)[:, :-1].tolist()
    wanted = corpus.texts.padded(corpus.examples["test"].targets)
    meanings = (_stood_for(network, corpus, claim) for claim in range(len(claims)))
    written = [
        [names.get(c, c) for c in row] for names, row in zip(meanings, likeliest, strict=True)
    ]
    return np.asarray(np.equal(written, wanted).mean(axis=0)[wanted[0] >= len(corpus.vocabulary)])


def _report(result: Result, corpus: PreparedCorpus) -> None:
    network = result.network
    if isinstance(network, Ours):
        print("    actor, victim and witness copied:", copied(network, corpus).round(3))
        for kind, matrix in zip(network.shape.kinds, network.W.detach(), strict=True):
            withheld = claim_loss(network, corpus, kind) - result.loss
            other = claim_loss(network, swapped(corpus, kind)) - result.loss
            rises = f"withheld {withheld:+.2f}, swapped {other:+.2f}"
            print(f"    {kind}: ‖W‖ {matrix.norm():.2f}, {rises}")


def main(chosen: list[str], seeds: int, steps: int | None) -> None:
    for name, known in UNSEEN.items():
        if not (families := [family for family in known if family in (chosen or known)]):
            continue
        with tempfile.TemporaryDirectory() as home:
            corpus = planted(name, FILES[name], 0, Path(home))
            print(name, {split: len(claims) for split, claims in corpus.examples.items()})
            for family, seed in product(families, range(seeds)):
                usual = OWN_STEPS.get(family, STEPS[name])
                result = learn(name, corpus, family, steps or usual, seed)
                print(
                    f"  {family}, seed {seed}: {result.loss:.2f} nats, "
                    f"least {least_loss(name, family):.2f}, context from step {result.onset}"
                )
                _report(result, corpus)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--steps", type=int)
    given = parser.parse_args()
    if unknown := set(given.families).difference(*UNSEEN.values()):
        parser.error(f"nothing is planted for {min(unknown)!r}")
    main(given.families, given.seeds, given.steps)
