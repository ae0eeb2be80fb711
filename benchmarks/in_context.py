"""What `encode_document` gives and costs, on a workspace's test documents.

Usage: python benchmarks/in_context.py WORKSPACE MODEL [SPLIT]

By subject: a document's title is the query, and its sentences that share no word with the title
("It encrypts the disk.") are the answers. By content: a sentence's first half is the query, and
that sentence is the answer. The candidates are the sentences of all the documents.
"""

import json
import sys
from collections import defaultdict
from itertools import islice

import numpy as np

import outlinevec
from outlinevec.corpus.overlap import words
from outlinevec.corpus.shards import read_corpus
from outlinevec.corpus.splits import position
from outlinevec.evaluation.retrieval import Query, ranks
from outlinevec.models.embedder import unit
from outlinevec.structure.files import AnnotatedFiles
from outlinevec.workspace import Workspace

DOCUMENTS, SENTENCES = 150, 25
WEIGHTS = (0.0, 0.25, 0.5, 1.0)


def main(workspace: Workspace, name: str, split: str = "test") -> None:
    model = outlinevec.load(name, workspace=workspace.root)
    fates = json.loads((workspace.prepared / "documents.json").read_text())
    chosen = set(sorted((d for d in fates if fates[d] == split), key=position)[:DOCUMENTS])
    corpus = read_corpus(workspace.corpus)
    read = {d.entry.identity: d.annotation for d in corpus if d.entry.identity in chosen}
    sentences = [
        sentence
        for document in AnnotatedFiles(read, {}).documents()
        for sentence in islice(
            (s for s in document if s.role == "body" and len(s.text.split()) >= 8), SENTENCES
        )
    ]
    silent, alike = defaultdict(set), defaultdict(set)
    for place, sentence in enumerate(sentences):
        title, own = read[sentence.document].title, sentence.text.split()
        if set(words(title)).isdisjoint(words(sentence.text)):
            silent[title].add(place)
        alike[" ".join(own[: len(own) // 2])].add(place)
    searches = {
        task: [Query(text, frozenset(places)) for text, places in found.items()]
        for task, found in (("subject", silent), ("content", alike))
    }
    asked = {task: unit(model.encode(q.text for q in qs)) for task, qs in searches.items()}
    print(f"{len(sentences)} sentences, {len(silent)} subjects")
    print("| context weight | MRR by subject | MRR by content |\n| --- | --- | --- |")
    for weight in WEIGHTS:
        vectors = model.encode_document(sentences, weight)
        scores = (np.mean(1 / ranks(asked[t] @ vectors.T, searches[t])) for t in searches)
        print(f"| {weight} | {' | '.join(f'{score:.3f}' for score in scores)} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(Workspace.at(sys.argv[1]), *sys.argv[2:])
