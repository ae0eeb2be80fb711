"""Searches AnnoCTR's reports for each technique that people labelled in them, by id and by name.

Usage: python benchmarks/technique_search.py DATA_DIR SCRATCH [dev | test]

The corpus is the split's reports, and a passage is relevant if one of its sentences has the label.
A sub-technique counts as its parent. The catalog is ATT&CK v18.1 without the examples that cite any
of AnnoCTR's or TRAM's reports. The index has the base model. SCRATCH keeps vectors.
"""

import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from tagged_reports import BASE, Labelled, annoctr, open_base, trained_without, tram
from tagging import without_ids

from outlinevec.corpus.shards import CorpusDocument, write_corpus
from outlinevec.index.building import tag_index, update_index
from outlinevec.index.queries import Index, open_index
from outlinevec.index.ranking import Baseline
from outlinevec.index.scope import Scope
from outlinevec.loading import unadapted
from outlinevec.models.bases import find_base
from outlinevec.models.vector_cache import VectorCache
from outlinevec.sources.manifest import Entry
from outlinevec.storage import replacing
from outlinevec.tagging.tagger import Tagger

Answers = dict[int, set[tuple[str, int]]]  # by an entry's place: documents, and their hits' `index`
_DISCOUNTS = 1 / np.log2(np.arange(2, 12))


def indexed(reports: Sequence[Labelled], tagger: Tagger, scratch: Path, name: str) -> Index:
    base, home = unadapted(find_base(BASE, scratch)), scratch / name
    entries = (Entry(f"{n:03}", "", "annoctr", "", None, None) for n in range(len(reports)))
    with replacing(home / "corpus") as draft:
        write_corpus(draft, map(CorpusDocument, entries, (one.report for one in reports)), [])
    model = base.load_whole().for_bulk(VectorCache(scratch / "vectors"))
    update_index(home / "index", home / "corpus", base.identity(), lambda: model)
    tag_index(home / "index", home / "corpus", f"{tagger.version} {tagger.weights}", lambda: tagger)
    index = open_index(home / "index")
    return replace(index, ranker=replace(index.ranker, model=model))


def answers_of(index: Index, reports: Sequence[Labelled], tagger: Tagger) -> Answers:
    catalog, found = tagger.classifier.catalog, defaultdict[int, set[tuple[str, int]]](set)
    for number, one in enumerate(reports):
        for row in index.rows.of_document(f"{number:03}"):
            passage, hit = index.rows.passage(row), index.rows.hit(row, 0, [], "")
            for sentence, group in one.groups(catalog):
                if 0 <= sentence - passage.start < len(passage.sentences):
                    found[catalog.heads[group]].add((hit.document, hit.index))
    return found


def ndcg(index: Index, query: str, answers: set[tuple[str, int]]) -> float:
    gains = [(hit.document, hit.index) in answers for hit in index.search(query, 10, Scope())]
    return float(_DISCOUNTS[: len(gains)] @ gains / _DISCOUNTS[: len(answers)].sum())


def print_table(index: Index, reports: Sequence[Labelled], tagger: Tagger) -> None:
    """± is half a 95% interval, over techniques."""
    answers, entries = answers_of(index, reports, tagger), tagger.classifier.catalog.entries
    plain, bm25 = replace(index, tags=None), Baseline(index.rows, index.ranker.words, by_words=True)
    systems = {"BM25": replace(plain, ranker=bm25), "search without tags": plain, "search": index}
    print(f"{len(reports)} reports, {index.rows.count} passages, {len(answers)} techniques")
    print("| nDCG@10 | by id | by name |")
    for name, system in systems.items():
        scores = [
            [ndcg(system, getattr(entries[place], way), own) for place, own in answers.items()]
            for way in ("id", "name")
        ]
        cells = (
            f"{np.mean(own):.3f} ±{1.96 * np.std(own) / len(own) ** 0.5:.2f}" for own in scores
        )
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main(data: Path, scratch: Path, split: str = "test") -> None:
    reports, encode = annoctr(data), open_base(scratch)
    classifier = trained_without(data, [*reports, *tram(data)], encode, scratch / "without-all")
    tagger = Tagger(classifier, encode, BASE)
    scored = [one for one in reports if one.split == split]
    for name, own in (("as-written", scored), ("ids-hidden", list(map(without_ids, scored)))):
        print(name)
        print_table(indexed(own, tagger, scratch, f"{split}-{name}"), own, tagger)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
