"""Search at a million sentences: time a query, and recall at 10, beside exact search.

Usage: python benchmarks/search_scale.py WORKSPACE MODEL FOLDER

WORKSPACE is a `security` one. Its corpus is filled up to a million with copies of its documents, in
which each text has the second half of another's words. FOLDER keeps that corpus and its index for
the next run. Queries are test sentences of TRAM, names of ATT&CK techniques, and CVE ids.
"""

import random
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import count
from pathlib import Path

import numpy as np

from outlinevec.corpus.shards import CorpusDocument, read_corpus, write_corpus
from outlinevec.evaluation.benchmarks.techniques import tram
from outlinevec.index.building import update_index
from outlinevec.index.queries import Index, open_index
from outlinevec.index.scope import Scope
from outlinevec.loading import find_model
from outlinevec.models.embedder import unit
from outlinevec.storage import replacing
from outlinevec.workspace import Workspace

SENTENCES, QUERIES = 1_000_000, 200


def filled(corpus: Path) -> Iterator[CorpusDocument]:
    """The dates are made up, so that a filter has something to act on."""
    chance, rows = random.Random(0), 0
    endings: list[list[str]] = []
    for copy in count():
        for item in read_corpus(corpus):
            sentences = list(item.annotation.sentences)
            for place, sentence in enumerate(sentences):
                words = sentence.text.split()
                half = (len(words) + 1) // 2
                if copy:
                    text = " ".join([*words[:half], *chance.choice(endings)])
                    sentences[place] = replace(sentence, text=text)
                elif words[half:]:
                    endings.append(words[half:])
            name, day = f"{copy}/{item.entry.identity}", f"{chance.randrange(2015, 2025)}-06-01"
            yield CorpusDocument(
                replace(item.entry, identity=name, date=day),
                replace(item.annotation, sentences=tuple(sentences)),
            )
            if (rows := rows + len(sentences)) >= SENTENCES:
                return


def milliseconds(work: Callable[[str], object], queries: Sequence[str]) -> str:
    times = []
    for query in queries:
        start = time.perf_counter()
        work(query)
        times.append(1000 * (time.perf_counter() - start))
    return f"{np.median(times):.0f} | {np.percentile(times, 95):.0f}"


def row(index: Index, everything: np.ndarray, queries: Sequence[str], scope: Scope) -> str:
    """A neighbour counts if it is as near as the exact tenth, since repeated passages tie."""
    searched = index.ranker
    assert searched.model and searched.vectors
    allowed, asked = searched.rows.allowed(scope), unit(searched.model.encode(queries))
    recall = []
    for vector, cosines in zip(asked, asked @ everything.T, strict=True):
        tenth = np.partition(cosines if allowed is None else cosines[allowed], -10)[-10]
        recall.append(np.sum(cosines[searched.vectors.nearest(vector, 10, allowed)] >= tenth) / 10)
    timed = milliseconds(lambda query: index.search(query, 10, scope), queries)
    return f"{timed} | {np.mean(recall):.3f}"


def main(workspace: Workspace, name: str, folder: Path) -> None:
    if not (folder / "corpus").exists():
        with replacing(folder / "corpus") as draft:
            write_corpus(draft, filled(workspace.corpus), [])
    found, start = find_model(name, workspace.root), time.process_time()
    update_index(folder / "index", folder / "corpus", found.identity(), found.load_whole)
    print(f"updating the index took {time.process_time() - start:.1f} s of CPU")
    index, task, chance = open_index(folder / "index"), tram(workspace.benchmarks), random.Random(0)
    size = sum(file.stat().st_size for file in (folder / "index").rglob("*"))
    print(f"{index.header.passages} passages, {index.header.key}, {size >> 20} MB")

    model, stored = index.ranker.model, index.ranker.vectors
    assert model and stored
    everything = stored.vectors.astype(np.float32)
    sentences = [query.text for query in chance.sample(list(task.queries["test"]), QUERIES)]
    names = [text.partition(". ")[0] for text in chance.sample(list(task.candidates), QUERIES)]
    ids = sorted({*re.findall(r"CVE-\d{4}-\d+", " ".join([*task.candidates, *task.reports]))})
    print("| queries | median ms | 95th percentile ms | recall at 10 |\n| --- | --- | --- | --- |")
    for label, queries, scope in [
        ("sentences", sentences, Scope()),
        ("technique names", names, Scope()),
        ("CVE ids", ids, Scope()),
        ("sentences, one source and year", sentences, Scope(["blogs"], date(2024, 1, 1))),
    ]:
        print(f"| {len(queries)} {label} | {row(index, everything, queries, scope)} |", flush=True)

    def exact(query: str) -> object:
        return np.argpartition(everything @ model.encode([query])[0], -10)[-10:]

    print(f"| exact search, vectors only | {milliseconds(exact, sentences[:20])} | 1 |")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(Workspace.at(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
