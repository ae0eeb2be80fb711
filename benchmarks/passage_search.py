"""Passage search on a BEIR folder, beside BM25, the base model and their reciprocal rank fusion.

Usage: python benchmarks/passage_search.py WORKSPACE MODEL FOLDER [SPLIT [RERANKED_QUERIES]]

Each of BEIR's passages is indexed as a document, so that all rank the same texts. ± is half a 95%
interval of the paired gain over the best of the three baselines.
"""

import json
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import bm25s
import numpy as np

from outlinevec.corpus.overlap import words
from outlinevec.corpus.shards import CorpusDocument, write_corpus
from outlinevec.document import Block, Document
from outlinevec.evaluation.benchmarks.beir import read_benchmark
from outlinevec.evaluation.encoders import cached_base
from outlinevec.evaluation.pairs import Floats
from outlinevec.evaluation.retrieval import Query, interval
from outlinevec.index.building import update_index
from outlinevec.index.queries import Index, Wanted, open_index
from outlinevec.index.words import Scope
from outlinevec.loading import find_model
from outlinevec.models.bases import find_base
from outlinevec.models.embedder import unit
from outlinevec.models.vector_cache import VectorCache
from outlinevec.searching import open_reranker
from outlinevec.sources.manifest import Entry
from outlinevec.structure import annotate_document
from outlinevec.workspace import Workspace
from outlinevec_flows.config.params import read_params

RRF = 60


def documents(folder: Path, places: Sequence[int]) -> Iterator[CorpusDocument]:
    """A passage's scope is its source, which a search can be held to."""
    rows = [json.loads(line) for line in (folder / "corpus.jsonl").open()]
    for place in places:
        row = rows[place]
        blocks = Block(row["title"], "title"), Block(" ".join(row["text"].split()))
        entry = Entry(f"{place:07}", "", row.get("scope", ""), "", None, None)
        yield CorpusDocument(entry, annotate_document(Document(blocks, row["title"]), ""))


def searched(index: Index, queries: Sequence[Query], width: int, wanted: Wanted) -> Floats:
    scores = np.zeros((len(queries), width))
    for row, query in zip(scores, queries, strict=True):
        hits = index.search(query.text, 10, Scope([query.scope] if query.scope else ()), wanted)
        row[[int(hit.document) for hit in hits]] = np.arange(len(hits), 0, -1)
    return scores


def main(workspace: Workspace, name: str, folder: Path, split: str, reranked: int) -> None:
    task, cache = read_benchmark(folder), VectorCache(workspace.vectors)
    queries, width = task.queries[split], len(task.candidates)
    asked = {query.scope for query in queries}
    places = [n for n, scope in enumerate(task.scopes) if "" in asked or scope in asked]

    def ndcg(scores: Floats, of: Sequence[Query] = queries) -> Floats:
        return task.measure(scores, of)[task.metric]

    words_index = bm25s.BM25()
    words_index.index([words(text) for text in task.candidates], show_progress=False)
    ids = [words_index.get_tokens_ids(words(query.text)) for query in queries]
    by_words = np.array([words_index.get_scores_from_ids(own) for own in ids], float)
    base = cached_base(cache, find_base(read_params(workspace).base_models[0], workspace.root))
    by_base, texts = np.zeros_like(by_words), [task.candidates[place] for place in places]
    by_base[:, places] = unit(base.queries([q.text for q in queries])) @ unit(base(texts)).T
    for scores in (by_words, by_base):
        scopes = np.array(task.scopes)
        for row, query in zip(scores, queries, strict=True):
            if query.scope:
                row[scopes != query.scope] = -np.inf
    ranks = [1 + np.argsort(np.argsort(-scores, axis=1), axis=1) for scores in (by_words, by_base)]
    fused = 1 / (RRF + ranks[0]) + 1 / (RRF + ranks[1])
    results = {"BM25": ndcg(by_words), "base": ndcg(by_base), "their fusion": ndcg(fused)}
    best = max(results.values(), key=lambda values: values.mean())

    model = find_model(name, workspace.root)
    with tempfile.TemporaryDirectory() as scratch:
        corpus, home = Path(scratch, "corpus"), Path(scratch, "index")
        write_corpus(corpus, documents(folder, places), [])
        update_index(
            home, corpus, model.identity(), lambda: model.load_whole().for_bulk(cache), ["passage"]
        )
        index = open_index(home)
    results["search"] = own = ndcg(searched(index, queries, width, Wanted("document")))
    low, high = interval(own - best, [query.report or query.text for query in queries])
    print(*(f"{label} {values.mean():.3f}" for label, values in results.items()), sep=" | ")
    print(f"gain {(own - best).mean():+.3f} ±{(high - low) / 2:.3f}", flush=True)
    if reranked:
        step, wanted = len(queries) // reranked, Wanted("document", None, open_reranker(workspace))
        some = queries[::step]
        gain = ndcg(searched(index, some, width, wanted), some) - own[::step]
        low, high = interval(gain, [query.report or query.text for query in some])
        print(f"reranking {len(some)} of the queries: {gain.mean():+.3f} ±{(high - low) / 2:.3f}")


if __name__ == "__main__":
    if not 4 <= len(sys.argv) <= 6:
        sys.exit(__doc__)
    split, count = [*sys.argv[4:], *["test", "0"][len(sys.argv) - 4 :]]
    main(Workspace.at(sys.argv[1]), sys.argv[2], Path(sys.argv[3]), split, int(count))
