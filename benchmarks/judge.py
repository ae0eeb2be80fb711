"""The gate's verdict beside people's, for good and bad challengers of the base model.

Usage: python benchmarks/judge.py WORKSPACE FOLDER

FOLDER is in BEIR's layout, and the workspace has had a run without benchmarks. The development
queries are replayed as judged questions. A decision is wrong if the test queries show the opposite.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from recipe import Recipe

from outlinevec.evaluation.benchmarks.beir import read_benchmark
from outlinevec.evaluation.comparison import DevelopmentSets, by_questions
from outlinevec.evaluation.encoders import Prompted
from outlinevec.evaluation.judgments.records import TRAIN_SHARE
from outlinevec.evaluation.pairs import Floats
from outlinevec.evaluation.results import LABEL_FREE, MASKED, SECTIONS, Comparison
from outlinevec.models.loading import load_folder
from outlinevec.models.static.table import WordTable
from outlinevec.models.static.words import WordEmbedder
from outlinevec.models.vector_cache import VectorCache
from outlinevec.registry.rules import Rules
from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import read_gate
from outlinevec_flows.runs.suite import open_suite

JUDGED, DRAWS = (0, 20, 50, 100, 300), 200


@dataclass(frozen=True)
class Challenger:
    name: str
    label_free: tuple[Comparison, ...]
    agreement: float | None
    people: dict[str, tuple[Floats, Floats]]  # by split: its nDCG@10 by query, and the base's

    def passes(self, rules: Rules, questions: Floats | None = None) -> bool:
        """`questions` marks the development queries that the gate has."""
        found = list(self.label_free)
        if questions is not None and questions.any():
            new, old = (scores[questions > 0] for scores in self.people["dev"])
            found.append(by_questions(new, old, rules.confidence))
        return rules.judge(LABEL_FREE, found, found, self.agreement).passed


def models(recipe: Recipe) -> Iterator[tuple[str, Prompted]]:
    workspace = recipe.workspace
    own = load_folder(workspace.models / "hybrid").for_bulk(VectorCache(workspace.vectors))
    cut = (partial(encode, truncate=True) for encode in (own.encode, own.encode_query))
    yield "the run's own", Prompted(*cut)
    trained, some = recipe.trained(0), (0.3, 0.55)
    table = trained.table
    inverted = WordTable(table.language, table.keys, 0.1 / table.weights**2, table.rows)
    tables: dict[str, tuple[WordEmbedder, tuple[float, ...]]] = {
        "trained": (trained, (0.2, 0.4, 0.55, 0.7, 0.9)),
        "untrained": (recipe.trained(0, 0), some),
        "overtrained": (recipe.trained(0, learning_rate=3000, scale=20), some),
        "common words first": (WordEmbedder(inverted, trained.base), some),
    }
    for name, (words, shares) in tables.items():
        names = (f"{name}, {share}" for share in shares)
        yield from zip(names, recipe.joined(words, shares), strict=True)


def challengers(workspace: Workspace, folder: Path, rules: Rules) -> Iterator[Challenger]:
    recipe, people = Recipe(workspace), read_benchmark(folder)
    sets = DevelopmentSets.of(open_suite(workspace, recipe.params))
    base = sets.mark(recipe.unadapted)
    before = {split: people.by_query(recipe.unadapted, split) for split in ("dev", "test")}
    for name, encode in models(recipe):
        marks = sets.mark(encode)
        scores = {split: (people.by_query(encode, split), old) for split, old in before.items()}
        found = sets.compare(marks, base, rules.confidence)
        yield Challenger(name, found, marks.agreement(base), scores)


def sign(found: Comparison) -> int:
    """0 unless the interval leaves out zero."""
    return int((found.low or 0) > 0) - int((found.high or 0) < 0)


def print_verdicts(tried: list[Challenger], rules: Rules) -> None:
    print("| table, share | people, dev | `sections` | `masked` | their mean | agreement | gate |")
    print("| --- " * 7 + "|")
    for one in tried:
        own = {found.name: found for found in one.label_free}
        shown = [by_questions(*one.people["dev"], rules.confidence)]
        shown += [own[name] for name in (SECTIONS, MASKED, LABEL_FREE)]
        cells = (f"**{c.gain:+.3f}**" if sign(c) else f"{c.gain:+.3f}" for c in shown)
        gate = "promoted" if one.passes(rules) else "refused"
        print(f"| {one.name} | {' | '.join(cells)} | {one.agreement:.2f} | {gate} |")


def wrong_decisions(tried: list[Challenger], rules: Rules, judged: int) -> Counter[int]:
    """Over all draws, by the sign of the test queries' verdict. A part of each draw is held out."""
    rng, wrong = np.random.default_rng(0), Counter[int]()
    truths = [sign(by_questions(*one.people["test"], rules.confidence)) for one in tried]
    size = len(tried[0].people["dev"][0])
    for _ in range(DRAWS):
        drawn = 1.0 * (rng.permutation(size) < judged) * (rng.random(size) >= TRAIN_SHARE)
        for one, truth in zip(tried, truths, strict=True):
            wrong[truth] += bool(truth) and one.passes(rules, drawn) != (truth > 0)
    return wrong


def main(workspace: Workspace, folder: Path) -> None:
    rules = read_gate(workspace)
    tried = list(challengers(workspace, folder, rules))
    print_verdicts(tried, rules)
    print("\n| judged questions | worse models promoted | better models refused |")
    for judged in JUDGED:
        wrong = wrong_decisions(tried, rules, judged)
        print(f"| {judged} | {wrong[-1] / DRAWS:.2f} | {wrong[1] / DRAWS:.2f} |")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Workspace.at(sys.argv[1]), Path(sys.argv[2]))
