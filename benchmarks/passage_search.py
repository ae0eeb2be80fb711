"""Search on a BEIR folder, beside stemmed BM25, the base model and their reciprocal rank fusion.

Usage: python benchmarks/passage_search.py WORKSPACE MODEL FOLDER [SPLIT [RERANKED_QUERIES]]

Each of BEIR's passages is indexed as a document, so that all rank the same texts. With the test
split, the development queries then arrive as judgments, of which search learns the training half.
± is half a 95% interval of the paired gain.
"""

import json
import random
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from outlinevec.corpus.shards import CorpusDocument, write_corpus
from outlinevec.document import Block, Document
from outlinevec.evaluation.benchmarks.beir import read_benchmark
from outlinevec.evaluation.encoders import Prompted
from outlinevec.evaluation.judged import JudgedRetrieval
from outlinevec.evaluation.judgments.records import Judged, Judgment, Question
from outlinevec.evaluation.pairs import Floats
from outlinevec.evaluation.retrieval import Query, interval
from outlinevec.index.building import update_index
from outlinevec.index.queries import Index, Wanted, open_index
from outlinevec.index.scope import Scope
from outlinevec.loading import find_model, unadapted
from outlinevec.models.bases import find_base
from outlinevec.models.embedder import Embedder
from outlinevec.models.vector_cache import VectorCache
from outlinevec.searching import open_reranker
from outlinevec.sources.manifest import Entry
from outlinevec.structure import annotate_document
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import read_params

JUDGED = (20, 50, 100, 300)
BY_DOCUMENT = Wanted("document")


def documents(folder: Path) -> Iterator[CorpusDocument]:
    """A passage's scope is its source, which a search can be held to."""
    for place, row in enumerate(map(json.loads, (folder / "corpus.jsonl").open())):
        blocks = Block(row["title"], "title"), Block(" ".join(row["text"].split()))
        entry = Entry(f"{place:07}", "", row.get("scope", ""), "", None, None)
        yield CorpusDocument(entry, annotate_document(Document(blocks, row["title"]), ""))


def indexed(folder: Path, model: Embedder, home: Path) -> Index:
    """Its queries go through the model's cache too."""
    write_corpus(home / "corpus", documents(folder), [])
    update_index(home / "index", home / "corpus", model.version, lambda: model)
    index = open_index(home / "index")
    return replace(index, ranker=replace(index.ranker, model=model))


def searched(
    task: JudgedRetrieval, index: Index, queries: Sequence[Query], wanted: Wanted = BY_DOCUMENT
) -> Floats:
    scores = np.zeros((len(queries), len(task.candidates)))
    for row, query in zip(scores, queries, strict=True):
        hits = index.search(query.text, 10, Scope([query.scope] if query.scope else ()), wanted)
        row[[int(hit.document) for hit in hits]] = np.arange(len(hits), 0, -1)
    return task.measure(scores, queries)[task.metric]


def baselines(task: JudgedRetrieval, base: Embedder, queries: Sequence[Query]) -> dict[str, Floats]:
    encode = Prompted(*(partial(way, truncate=True) for way in (base.encode, base.encode_query)))
    scorers = {"BM25": task.bm25, "base": task.cosines(encode), "their fusion": task.fused(encode)}
    return {
        name: task.measure(task.similarity(scorer, queries), queries)[task.metric]
        for name, scorer in scorers.items()
    }


def taught(index: Index, queries: Sequence[Query]) -> Index:
    asked = {Question.of(query.text): query for query in queries}
    questions = tuple(question for question in asked if question.split == "train")
    judgments = (Judgment(q.id, f"{n:07}", "", True) for q in questions for n in asked[q].answers)
    return replace(index, ranker=index.ranker.taught(Judged(questions, tuple(judgments))))


def gain(values: Floats, queries: Sequence[Query]) -> str:
    low, high = interval(values, [query.report or query.text for query in queries])
    return f"{values.mean():+.3f} ±{(high - low) / 2:.3f}"


def main(workspace: Workspace, name: str, folder: Path, split: str, reranked: int) -> None:
    task, cache = read_benchmark(folder), VectorCache(workspace.vectors)
    queries, found = task.queries[split], find_model(name, workspace.root)
    base = unadapted(find_base(read_params(workspace).base_models[0], workspace.root))
    results = baselines(task, base.load_whole().for_bulk(cache), queries)
    with tempfile.TemporaryDirectory() as scratch:
        index = indexed(folder, found.load_whole().for_bulk(cache), Path(scratch))
    results["search"] = own = searched(task, index, queries)
    print(*(f"{label} {values.mean():.3f}" for label, values in results.items()), sep=" | ")
    print(f"gain over the fusion {gain(own - results['their fusion'], queries)}", flush=True)
    if reranked:
        step, wanted = len(queries) // reranked, Wanted("document", None, open_reranker(workspace))
        more = searched(task, index, some := queries[::step], wanted) - own[::step]
        print(f"reranking {len(some)} of the queries: {gain(more, some)}")
    arriving = random.Random(0).sample(task.queries["dev"], len(task.queries["dev"]))
    for count in JUDGED if split == "test" else ():
        more = searched(task, taught(index, arriving[:count]), queries) - own
        print(f"{len(arriving[:count])} judged questions: {gain(more, queries)}", flush=True)


if __name__ == "__main__":
    if not 4 <= len(sys.argv) <= 6:
        sys.exit(__doc__)
    split, count = [*sys.argv[4:], *["test", "0"][len(sys.argv) - 4 :]]
    main(Workspace.at(sys.argv[1]), sys.argv[2], Path(sys.argv[3]), split, int(count))
