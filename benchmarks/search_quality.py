"""What search gains by joining vectors and BM25, in an indexed `security` workspace.

Usage: python benchmarks/search_quality.py WORKSPACE [SPLIT]

By meaning: a TRAM sentence, with `--source attack`, must find its technique's page. By words:
three random words of a sentence of the split's documents must find that sentence.
"""

import json
import random
import sys
from collections.abc import Callable, Iterable

import numpy as np

from outlinevec.corpus.shards import read_corpus
from outlinevec.evaluation.benchmarks.techniques import active_techniques, tram
from outlinevec.index.hits import Hit
from outlinevec.index.queries import open_index
from outlinevec.index.words import Scope
from outlinevec.models.embedder import unit
from outlinevec.workspace import Workspace

QUERIES = 300
ATTACK = Scope(["attack"])


def main(workspace: Workspace, split: str = "test") -> None:
    index, chance = open_index(workspace.index), random.Random(0)
    pages = [
        f"https://attack.mitre.org/techniques/{name.replace('.', '/')}/"
        for name in active_techniques(workspace.benchmarks)
    ]
    labelled = chance.sample(list(tram(workspace.benchmarks).queries[split]), QUERIES)
    fates = json.loads((workspace.prepared / "documents.json").read_text())
    texts = {
        sentence.text: words
        for item in read_corpus(workspace.corpus)
        if fates[item.entry.identity] == split
        for sentence in item.annotation.sentences
        if sentence.role == "body"
        and len(words := [w for w in sentence.text.split() if w.isalpha() and len(w) > 4]) >= 5
    }
    recalled = {t: " ".join(chance.sample(texts[t], 3)) for t in chance.sample([*texts], QUERIES)}

    searched = index.units["sentence"]

    def distinct(rows: Iterable[int]) -> list[Hit]:
        """Repeats go last here too, as they do in a search."""
        kept = searched.in_order(dict.fromkeys(rows, 0.0), {}, None)
        return [searched.rows.hit(row, 0, [], "") for row in list(kept)[:10]]

    def by_vectors(query: str, scope: Scope) -> list[Hit]:
        assert index.model and searched.vectors
        vector = unit(index.model.encode_query([query]))[0]
        return distinct(
            searched.vectors.nearest(vector, 110, searched.rows.allowed(scope)).tolist()
        )

    ways: dict[str, Callable[[str, Scope], list[Hit]]] = {
        "vectors alone": by_vectors,
        "BM25 alone": lambda query, scope: distinct(searched.words.best(query, 110, scope)),
        "`search`": lambda query, scope: index.search(query, 10, scope),
    }
    print("| | MRR by meaning | MRR by words |\n| --- | --- | --- |")
    for label, find in ways.items():
        meaning = [
            first([hit.url in {pages[a] for a in q.answers} for hit in find(q.text, ATTACK)])
            for q in labelled
        ]
        words_found = [
            first([hit.text == text for hit in find(query, Scope())])
            for text, query in recalled.items()
        ]
        print(f"| {label} | {np.mean(meaning):.3f} | {np.mean(words_found):.3f} |", flush=True)


def first(right: list[bool]) -> float:
    return 1 / (1 + right.index(True)) if any(right) else 0


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Workspace.at(sys.argv[1]), *sys.argv[2:])
