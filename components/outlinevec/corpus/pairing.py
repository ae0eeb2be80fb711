"""Finds the pairs in an annotated corpus."""

from array import array
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from outlinevec.corpus.examples import Ints
from outlinevec.corpus.overlap import BenchmarkText
from outlinevec.corpus.pairs import EDGE_COLUMNS, KINDS, Pairs
from outlinevec.corpus.sections import is_prose
from outlinevec.corpus.selection import Selection
from outlinevec.corpus.shards import read_corpus
from outlinevec.corpus.splits import Split
from outlinevec.document import Annotation, window_kind

LEAD = 12
"""The most sentences that follow a page's title."""

_MOST_DOCUMENTS = 5  # a sentence in more documents than this is boilerplate


def find_pairs(corpus: Path, selection: Selection, benchmarks: BenchmarkText) -> Pairs:
    pairs = Pairs([], [], [], [], np.empty((0, len(EDGE_COLUMNS)), np.int32))

    @cache
    def number(text: str) -> int:
        if not text or benchmarks.overlaps_query(text):
            return -1
        pairs.texts.append(text)
        return len(pairs.texts) - 1

    @cache
    def governor(document: int, *texts: int) -> int:
        pairs.governors.append(list(texts))
        pairs.governor_documents.append(document)
        return len(pairs.governors) - 1

    # Pages come first, since a link may lead to a later document.
    places: dict[str, int] = {}
    pages: dict[str, int] = {}
    for item in read_corpus(corpus):
        name, annotation = item.entry.identity, item.annotation
        if (split := selection.splits.get(name)) is None:
            continue
        places[name] = len(pairs.documents)
        pairs.documents.append((name, item.entry.source, split))
        if (title := number(annotation.title)) >= 0:
            # Of a held-out page only the title is used, which training pages link to.
            lead = _lead(annotation) if split == "train" else []
            pages[name] = governor(places[name], title, *(n for n in map(number, lead) if n >= 0))

    rows = array("i")
    for item in read_corpus(corpus):
        name, annotation = item.entry.identity, item.annotation
        if name not in places:
            continue
        prose = {s.index: number(s.text) for s in annotation.sentences if is_prose(s)}
        for target, kind, page, texts in _governing(name, annotation):
            if prose.get(target, -1) < 0:
                continue
            numbers = [number(text) for text in texts]
            if page in pages:
                rows.extend((prose[target], pages[page], KINDS.index(kind), places[name]))
            elif numbers and min(numbers) >= 0 and prose[target] not in numbers:
                found = governor(places[name], *numbers)
                rows.extend((prose[target], found, KINDS.index(kind), places[name]))

    edges = np.array(rows, np.int32).reshape(-1, len(EDGE_COLUMNS))
    splits = [split for _, _, split in pairs.documents]
    return replace(pairs, edges=edges[_informative(edges, splits, len(pairs.texts))])


def _lead(annotation: Annotation) -> list[str]:
    return [s.text for s in annotation.sentences if s.role == "body" and is_prose(s)][:LEAD]


def _governing(name: str, annotation: Annotation) -> Iterator[tuple[int, str, str, list[str]]]:
    """(target, kind, the page that governs it, or else the texts that do)."""
    nearest: dict[int, tuple[int, str]] = {}
    for edge in annotation.dependencies:
        if edge.kind in ("link", "table"):
            # A link's stand-in and a bare key cell say too little to be worth a pair.
            yield edge.target, edge.kind, edge.linked or "", []
        elif edge.kind == "title":
            yield edge.target, "title", name, []
        elif edge.kind.startswith(("heading", "style")) and edge.governor:
            heading = (edge.governor, edge.text)
            nearest[edge.target] = max(heading, nearest.get(edge.target, heading))
        elif edge.kind in ("list", "inline_list"):
            yield edge.target, "list", "", [edge.text]
        elif edge.kind == window_kind(-1):
            yield edge.target, "window", "", [edge.text]
    for target, (_, text) in nearest.items():
        yield target, "heading", "", [annotation.title, text]


def _informative(edges: Ints, splits: list[Split], texts: int) -> NDArray[np.bool_]:
    """Leave out boilerplate, and held-out sentences that are also in training."""
    sentence, document = edges[:, 0], edges[:, 3]
    homes = np.bincount(np.unique(edges[:, [0, 3]], axis=0)[:, 0], minlength=texts)
    in_training = np.array([split == "train" for split in splits])[document]
    trained = np.bincount(sentence[in_training], minlength=texts) > 0
    return np.asarray((homes[sentence] <= _MOST_DOCUMENTS) & (in_training | ~trained[sentence]))
