"""How fairly `compare` scores a system whose hits nobody was shown.

Usage: python benchmarks/unjudged.py WORKSPACE BEIR_FOLDER...

The sets' development labels stand in for a person who judges the first five hits of the systems in
the pool. Each system is left out of the pool in turn. The error is its lead over the others then,
less its lead when it is in the pool. The workspace gives the base and the cache of its vectors.
"""

import sys
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from outlinevec.evaluation.benchmarks.beir import read_benchmark
from outlinevec.evaluation.encoders import Prompted
from outlinevec.evaluation.judgments.records import Question
from outlinevec.evaluation.judgments.resolving import Answered
from outlinevec.evaluation.judgments.scoring import CUTOFF, Rankings, score
from outlinevec.evaluation.retrieval import Query, Retrieval
from outlinevec.models.bases import find_base
from outlinevec.models.transformer.embedder import TransformerEmbedder
from outlinevec.models.vector_cache import VectorCache
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import read_params

SYSTEMS, DEPTH = ("base", "bm25", "base+bm25"), 5


def ranked(task: Retrieval, encode: Prompted) -> list[tuple[Query, Rankings]]:
    queries, scorers = task.queries["dev"], (task.cosines(encode), task.bm25, task.fused(encode))
    tops = [np.argsort(-task.similarity(one, queries))[:, :CUTOFF] for one in scorers]
    return [
        (query, {s: [("", n) for n in top[row]] for s, top in zip(SYSTEMS, tops, strict=True)})
        for row, query in enumerate(queries)
    ]


def lead(
    found: Sequence[tuple[Query, Rankings]], system: str, pooled: Collection[str], estimate: bool
) -> float:
    """Without the hits that were judged wrong, every unjudged hit counts as wrong."""
    asked = []
    for query, rankings in found:
        shown = {place for name in pooled for place in rankings[name][:DEPTH]}
        right = {place for place in shown if place[1] in query.answers}
        answers, wrong = [frozenset([place]) for place in right], shown - right
        asked.append((Answered(Question.of(""), answers, wrong if estimate else set()), rankings))
    means = {name: own.ndcg_10.mean() for name, own in score(asked, SYSTEMS).items()}
    return float(means.pop(system) - np.mean(list(means.values())))


def main(workspace: Workspace, folders: Sequence[Path]) -> None:
    base = find_base(read_params(workspace).base_models[0], workspace.root)
    model = TransformerEmbedder.of_base(base).for_bulk(VectorCache(workspace.vectors))
    encode = Prompted(*(partial(one, truncate=True) for one in (model.encode, model.encode_query)))
    errors = []
    for folder in folders:
        found = ranked(read_benchmark(folder), encode)
        for system in SYSTEMS:
            fair, others = lead(found, system, SYSTEMS, True), set(SYSTEMS) - {system}
            errors.append([lead(found, system, others, one) - fair for one in (False, True)])
            print(f"{folder.name}, {system}: {errors[-1][0]:+.3f} as wrong, {errors[-1][1]:+.3f}")
    print(f"mean: {np.mean(errors, axis=0).round(3)}; size: {np.abs(errors).mean(axis=0).round(3)}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Workspace.at(sys.argv[1]), [Path(name) for name in sys.argv[2:]])
