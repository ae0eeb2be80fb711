"""Finds the pairs in an annotated corpus."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from outlinevec.corpus.overlap import BenchmarkText
from outlinevec.corpus.pairs import EDGE_COLUMNS, KINDS, Pairs
from outlinevec.corpus.passages import is_prose, passages_of
from outlinevec.corpus.selection import Selection
from outlinevec.corpus.shards import CorpusDocument, read_corpus
from outlinevec.corpus.splits import SPLITS, Split
from outlinevec.document import Annotation, window_kind

LEAD = 12
"""The most sentences that follow a page's title."""

_MOST_DOCUMENTS = 5  # a sentence in more documents than this is boilerplate


def find_pairs(
    corpus: Path,
    selection: Selection,
    benchmarks: BenchmarkText,
    labels: Sequence[tuple[str, str]] = (),
) -> Pairs:
    """`labels` are a user's own (query, answer) pairs to train on."""

    def documents() -> Iterator[CorpusDocument]:
        return (item for item in read_corpus(corpus) if item.entry.identity in selection.splits)

    finder = _Finder(selection, benchmarks)
    for item in documents():  # pages come first, since a link may lead to a later document
        finder.add_page(item)
    for place, item in enumerate(documents()):
        finder.add_pairs(place, item)
    if labels:
        finder.add_labels(labels)
    return finder.finished()


class _Finder:
    def __init__(self, selection: Selection, benchmarks: BenchmarkText) -> None:
        self._selection, self._benchmarks = selection, benchmarks
        self._pairs = Pairs([], [], [], [], np.empty((0, len(EDGE_COLUMNS)), np.int32))
        self._numbers: dict[str, int] = {}
        self._governors: dict[tuple[int, ...], int] = {}
        self._pages: dict[str, int] = {}
        self._homes: Counter[str] = Counter()
        self._rows = array("i")

    def add_page(self, item: CorpusDocument) -> None:
        name, annotation, place = item.entry.identity, item.annotation, len(self._pairs.documents)
        whole, held_out = self._selection.is_held_whole(name), self._selection.held_out_of(item)
        split = self._selection.splits[name] if whole else "train"
        self._pairs.documents.append((name, item.entry.source, split))
        self._homes.update({s.text for s in annotation.sentences if is_prose(s)})
        if self._number(annotation.title) >= 0:
            body = (s.text for s in annotation.sentences if s.role == "body" and is_prose(s))
            lead = [text for text in body if text not in held_out][:LEAD]
            self._pages[name] = self._governor(place, [annotation.title, *lead])

    def add_pairs(self, place: int, item: CorpusDocument) -> None:
        name, annotation = item.entry.identity, item.annotation
        held_out, whole = self._selection.held_out_of(item), self._selection.is_held_whole(name)
        unseen: Mapping[str, Split] = {} if whole else held_out  # what no governor may hold
        prose = {s.index: s.text for s in annotation.sentences if is_prose(s)}
        for target, kind, page, texts in _governing(name, annotation):
            if not self._usable(text := prose.get(target, "")):
                continue
            split = held_out.get(text, "train")
            if page in self._pages:
                self._add(text, self._pages[page], kind, place, split)
            elif texts and all(
                t != text and t not in unseen and self._number(t) >= 0 for t in texts
            ):
                self._add(text, self._governor(place, texts), kind, place, split)

        for passage in passages_of(annotation, self._usable):
            parts = [*passage.above, *(t for t in passage.sentences if t not in unseen)]
            if len(parts) < 2:
                continue
            # A page or a heading may have the same texts, and is still another governor.
            found = self._governor(place, parts, passage=True)
            for text in passage.sentences:
                self._add(text, found, "passage", place, held_out.get(text, "train"))
            if annotation.title in passage.above and not whole:
                self._add(annotation.title, found, "subject", place, "train")

    def add_labels(self, labels: Iterable[tuple[str, str]]) -> None:
        place = len(self._pairs.documents)
        self._pairs.documents.append(("", "", "train"))
        for query, answer in labels:
            if min(self._number(query), self._number(answer)) >= 0:
                self._add(query, self._governor(place, [answer]), "label", place, "train")

    def finished(self) -> Pairs:
        """Without the held-out sentences that are also in training."""
        edges = np.array(self._rows, np.int32).reshape(-1, len(EDGE_COLUMNS))
        sentence, in_training = edges[:, 0], edges[:, 4] == SPLITS.index("train")
        trained = np.bincount(sentence[in_training], minlength=len(self._pairs.texts)) > 0
        return replace(self._pairs, edges=edges[in_training | ~trained[sentence]])

    def _add(self, text: str, governor: int, kind: str, place: int, split: Split) -> None:
        self._rows.extend(
            (self._number(text), governor, KINDS.index(kind), place, SPLITS.index(split))
        )

    def _usable(self, text: str) -> bool:
        return self._homes[text] <= _MOST_DOCUMENTS and self._number(text) >= 0

    def _number(self, text: str) -> int:
        """-1 for a text that may not be used."""
        if not text:
            return -1
        if text not in self._numbers:
            overlaps = self._benchmarks.overlaps_query(text)
            self._numbers[text] = -1 if overlaps else len(self._pairs.texts)
            if not overlaps:
                self._pairs.texts.append(text)
        return self._numbers[text]

    def _governor(self, place: int, texts: Iterable[str], *, passage: bool = False) -> int:
        numbers = [number for number in map(self._number, texts) if number >= 0]
        found = self._governors.setdefault((passage, place, *numbers), len(self._pairs.governors))
        if found == len(self._pairs.governors):
            self._pairs.governors.append(numbers)
            self._pairs.governor_documents.append(place)
        return found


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
