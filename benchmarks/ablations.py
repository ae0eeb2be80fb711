"""What each kind of pair gives `static`: three seeds each, at one number of steps.

Usage: python benchmarks/ablations.py WORKSPACE STEPS [SOURCE ...]

Each SOURCE gets a row without its documents. The workspace must have been prepared.
"""

import sys
from collections.abc import Iterator, Sequence

import numpy as np

from outlinevec.corpus.pairs import Pairs
from outlinevec.evaluation.benchmarks import load_benchmarks
from outlinevec.evaluation.label_free import link_retrieval, section_retrieval
from outlinevec.evaluation.task import Task
from outlinevec.models.bases import find_base
from outlinevec.models.static.distillation import distil
from outlinevec.models.static.learner import StaticData, StaticLearner
from outlinevec.training.settings import Schedule
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import read_params

SEEDS = (0, 1, 2)
METRICS = (("test", "mrr"), ("test", "cosine_spearman"))


def variants(
    kinds: dict[str, float], sources: Sequence[str]
) -> Iterator[tuple[str, dict[str, float], list[str]]]:
    yield "all pairs", kinds, []
    yield "neighbours only", {"window": 1}, []
    for kind in (kind for kind in kinds if kind != "label"):
        yield f"without `{kind}`", {**kinds, kind: 0}, []
    for source in sources:
        yield f"without the source `{source}`", kinds, [source]


def main(workspace: Workspace, steps: int, sources: Sequence[str]) -> None:
    params = read_params(workspace)
    settings, schedule = params.models["static"], Schedule(steps)
    base = find_base(settings.base, workspace.root)
    pairs, distilled = Pairs.open(workspace.pairs), distil(base, workspace.distilled)
    names = [name for name in params.benchmarks if name not in ("mrpc", "sick")]
    tasks: dict[str, Task] = {
        **load_benchmarks(workspace.benchmarks, names).tasks,
        "sections": section_retrieval(workspace.prepared, "test"),
        "links": link_retrieval(pairs, "test"),
    }
    print(f"| pairs | {' | '.join(tasks)} |\n|{' --- |' * (len(tasks) + 1)}")
    for name, kinds, without in variants(pairs.weights(settings.kinds), sources):
        edges = pairs.select("train", kinds, without), pairs.select("dev", kinds, without)
        data = StaticData(pairs, edges, distilled)
        runs = []
        for seed in SEEDS:
            learner = StaticLearner(data, settings, schedule, seed)
            for step in range(1, schedule.steps + 1):  # no early stop, so that the cost is equal
                learner.step(step)
            encode = learner.embedder().encode
            scores = (task.score(encode) for task in tasks.values())
            runs.append([next((s[m] for m in METRICS if m in s), np.nan) for s in scores])
        cells = (f"{np.mean(c):.3f} ± {np.std(c, ddof=1):.3f}" for c in zip(*runs, strict=True))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Workspace.at(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
