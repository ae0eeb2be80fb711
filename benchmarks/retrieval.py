"""A workspace's `hybrid` beside its base and BM25, on the test split of a BEIR folder.

Usage: python benchmarks/retrieval.py WORKSPACE FOLDER

± is half a paired 95% interval.
"""

import sys
from pathlib import Path

from outlinevec.evaluation.benchmarks.beir import read_benchmark
from outlinevec.evaluation.encoders import cached
from outlinevec.evaluation.retrieval import interval
from outlinevec.models.embedder import model_hash
from outlinevec.models.hybrid.embedder import CONTEXTUAL
from outlinevec.models.loading import load_folder
from outlinevec.models.vector_cache import Encode, VectorCache
from outlinevec.workspace import Workspace


def main(workspace: Workspace, folder: Path) -> None:
    def encoder(model: Path) -> Encode:
        return cached(VectorCache(workspace.vectors), model_hash(model), lambda: load_folder(model))

    task, joined = read_benchmark(folder).only("test"), workspace.models / "hybrid"
    hybrid, base = encoder(joined), encoder(joined / CONTEXTUAL)
    for name, scores in {**task.baselines(), "base with BM25": task.score_fused(base)}.items():
        print(f"{name}: {scores['test', 'ndcg_10']:.3f}")
    before, after = task.by_query(base, "test"), task.by_query(hybrid, "test")
    low, high = interval(after - before, [q.report or q.text for q in task.queries["test"]])
    print(f"base: {before.mean():.3f}\nhybrid: {after.mean():.3f}")
    print(f"gain: {after.mean() - before.mean():+.3f} ±{(high - low) / 2:.3f}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Workspace.at(sys.argv[1]), Path(sys.argv[2]))
