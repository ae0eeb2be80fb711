"""The gate's label-free verdict beside people's, for good and bad challengers of the base model.

Usage: python benchmarks/judge.py WORKSPACE FOLDER

FOLDER is in BEIR's layout, and only its development split is read. The workspace has no benchmarks.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from recipe import Recipe

from outlinevec.evaluation.benchmarks.beir import read_benchmark
from outlinevec.evaluation.comparison import DevelopmentSets
from outlinevec.evaluation.encoders import Prompted
from outlinevec.evaluation.results import Comparison
from outlinevec.models.embedder import Vectors
from outlinevec.training.settings import Schedule
from outlinevec.workspace import Workspace
from outlinevec_flows.config.files import read_gate
from outlinevec_flows.runs.suite import open_suite


def challengers(recipe: Recipe) -> Iterator[tuple[str, Prompted]]:
    def after(steps: int, **values: float) -> Vectors:
        learner = recipe.new(values, Schedule(steps or 1), 0)
        for step in range(1, steps + 1):
            learner.step(step)
        table: Vectors = vars(learner.embedder())["table"]
        return table

    trained, some = recipe.trained(0), (0.25, 0.55)
    tables = {
        "trained": (trained, (0.1, 0.2, 0.3, 0.4, 0.55, 0.7, 0.95)),
        "overtrained": (after(500, learning_rate=1500, scale=20), some),
        "untrained": (after(0), some),
        "shuffled rows": (np.random.default_rng(0).permutation(trained), some),
    }
    for name, (table, shares) in tables.items():
        yield from zip((f"{name}, {s}" for s in shares), recipe.joined(table, shares), strict=True)


def shown(found: Comparison) -> str:
    assert found.low is not None
    assert found.high is not None
    sure = " better" if found.low > 0 else " worse" if found.high < 0 else ""
    return f"{found.gain:+.3f}{sure}"


def main(workspace: Workspace, folder: Path) -> None:
    recipe, rules = Recipe(workspace), read_gate(workspace)
    own = DevelopmentSets.of(open_suite(workspace, recipe.params))
    people = DevelopmentSets({"people": read_benchmark(folder)}, {}, None, {})
    before = [sets.mark(recipe.unadapted) for sets in (own, people)]
    print("| table, share | people | `sections` | `masked` | their mean | agreement | gate |")
    print("| --- " * 7 + "|")
    for name, encode in challengers(recipe):
        marks = own.mark(encode)
        judged = own.compare(marks, before[0], rules.confidence)
        asked = people.compare(people.mark(encode), before[1], rules.confidence)
        agreement = marks.agreement(before[0])
        by_name = {found.name: shown(found) for found in (*judged, *asked)}
        cells = [by_name[task] for task in ("people", "sections", "masked", own.basis)]
        gate = "promoted" if rules.judge(own.basis, judged, judged, agreement).passed else "refused"
        print(f"| {name} | {' | '.join(cells)} | {agreement:.2f} | {gate} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Workspace.at(sys.argv[1]), Path(sys.argv[2]))
