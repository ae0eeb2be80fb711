"""A workspace's champion beside BM25 and unadapted bases, on the test split of a BEIR folder.

Usage: python benchmarks/retrieval.py WORKSPACE FOLDER [OTHER_BASE ...]

Each base also gets the recipe with three seeds. ± is half a 95% interval; a gain's is paired.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from recipe import Recipe

from outlinevec.evaluation.benchmarks.beir import read_benchmark
from outlinevec.evaluation.encoders import Prompted
from outlinevec.evaluation.pairs import Floats
from outlinevec.evaluation.retrieval import interval
from outlinevec.loading import find_model
from outlinevec.models.vector_cache import VectorCache
from outlinevec.workspace import Workspace

SEEDS = (0, 1, 2)


def main(workspace: Workspace, folder: Path, others: Sequence[str]) -> None:
    task = read_benchmark(folder).only("test")
    groups = [query.report or query.text for query in task.queries["test"]]

    def shown(values: Floats, sign: str = "") -> str:
        low, high = interval(values, groups)
        return f"{values.mean():{sign}.3f} ±{(high - low) / 2:.3f}"

    bm25 = task.baselines()["bm25"]
    width = bm25["test", "ndcg_10_high"] - bm25["test", "ndcg_10_low"]
    print(f"bm25: {bm25['test', 'ndcg_10']:.3f} ±{width / 2:.3f}")
    model = find_model("champion", workspace.root).load_whole()
    model.for_bulk(VectorCache(workspace.vectors))
    champion = task.by_query(Prompted(model.encode, model.encode_query), "test")
    print(f"champion ({model.key}): {shown(champion)}")
    for recipe in (Recipe(workspace, name) for name in (None, *others)):
        base = task.by_query(recipe.unadapted, "test")
        print(f"{recipe.label}: {shown(base)}; the champion gains {shown(champion - base, '+')}")
        joined = (recipe.joined(recipe.trained(seed), [None])[0] for seed in SEEDS)
        runs = np.array([task.by_query(encode, "test") for encode in joined])
        seeds = ", ".join(f"{mean:.3f}" for mean in runs.mean(axis=1))
        print(
            f"  with the recipe: {seeds}; gain {shown(runs.mean(axis=0) - base, '+')}", flush=True
        )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Workspace.at(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
