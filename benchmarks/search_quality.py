"""What search gains by joining vectors and BM25, in an indexed `security` workspace.

Usage: python benchmarks/search_quality.py WORKSPACE [SPLIT]

By meaning: a TRAM sentence, with `--source attack`, must find its technique's page. By words:
three random words of a sentence of the split's documents must find that sentence.
"""

import json
import random
import sys
from collections.abc import Callable

import numpy as np

from outlinevec.corpus.shards import read_corpus
from outlinevec.evaluation.benchmarks.techniques import active_techniques, tram
from outlinevec.index import queries as ranking
from outlinevec.index.queries import Hit, open_index
from outlinevec.index.words import Scope
from outlinevec.workspace import Workspace

QUERIES = 300
SHARES = (0.0, 0.25, 0.5, 1.0)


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

    def reciprocal_rank(query: str, scope: Scope, right: Callable[[Hit], bool]) -> float:
        hits = index.search(query, 10, scope)
        return next((1 / rank for rank, hit in enumerate(hits, start=1) if right(hit)), 0)

    def by_meaning(query: str, answers: frozenset[int]) -> float:
        urls = {pages[answer] for answer in answers}
        return reciprocal_rank(query, Scope(["attack"]), lambda hit: hit.url in urls)

    def by_words(text: str) -> float:
        return reciprocal_rank(recalled[text], Scope(), lambda hit: hit.text == text)

    print("| BM25's share | MRR by meaning | MRR by words |\n| --- | --- | --- |")
    for share in SHARES:
        ranking.WORDS_SHARE = share
        meaning = np.mean([by_meaning(query.text, query.answers) for query in labelled])
        print(
            f"| {share} | {meaning:.3f} | {np.mean([*map(by_words, recalled)]):.3f} |", flush=True
        )


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Workspace.at(sys.argv[1]), *sys.argv[2:])
