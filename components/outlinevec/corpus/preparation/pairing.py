"""Finds the pairs in an annotated corpus, a shard at a time."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from outlinevec.corpus.pair_shards import PairShard, write_shard
from outlinevec.corpus.pairs import EDGE_COLUMNS, FORMAT, HEADER, KINDS
from outlinevec.corpus.passages import Passage, as_text, is_prose, passages_of
from outlinevec.corpus.preparation.scan import Scan
from outlinevec.corpus.preparation.selection import Selection
from outlinevec.corpus.sections import is_tuning
from outlinevec.corpus.shards import CorpusDocument, part_name
from outlinevec.corpus.splits import SPLITS, Split, split_of
from outlinevec.document import Annotation, window_kind
from outlinevec.progress import counted
from outlinevec.storage import replacing, write_json

LEAD = 12
"""The most sentences that follow a page's title."""

_MOST_DOCUMENTS = 5  # a sentence in more documents than this is boilerplate
_ASKING = {
    "list": "list",
    "inline_list": "list",
    "table": "key",
    "link": "anchor",
    "footnote": "footnote",
}

_Query = tuple[str, str]  # a kind of pair, and a text


def write_pairs(
    scan: Scan, selection: Selection, folder: Path, labels: Sequence[tuple[str, str]] = ()
) -> dict[str, int]:
    """Return the training pairs of each kind. `labels` are a user's own (query, answer) pairs."""
    counts = np.zeros(len(KINDS), np.int64)
    with replacing(folder) as draft:
        write_json(draft / HEADER, {"format": FORMAT})
        for number, (texts, shard) in enumerate(_shards(scan, selection, labels)):
            write_shard(draft, part_name(number), texts, shard)
            training = shard.kinds[shard.splits == SPLITS.index("train")]
            counts += np.bincount(training, minlength=len(KINDS))
    return dict(zip(KINDS, counts.tolist(), strict=True))


def _shards(
    scan: Scan, selection: Selection, labels: Sequence[tuple[str, str]]
) -> Iterator[tuple[list[str], PairShard]]:
    boilerplate, pages = _boilerplate_and_pages(scan, selection)
    for shard in counted(scan.shards, len(scan.shards), "shards searched for pairs"):
        finder = _Finder(selection, scan.overlapping.__contains__, boilerplate, pages)
        finder.add_documents(shard.documents())
        yield finder.finished()
    if labels:
        finder = _Finder(selection, scan.benchmarks.overlaps_query, (), ())
        finder.add_labels(labels)
        yield finder.finished()


def _boilerplate_and_pages(scan: Scan, selection: Selection) -> tuple[set[str], set[str]]:
    documents, pages = Counter[str](), set()
    for item in chain.from_iterable(shard.documents(dependencies=False) for shard in scan.shards):
        if (name := item.entry.identity) in selection.splits:
            title = item.annotation.title
            documents.update({s.text for s in item.annotation.sentences if is_prose(s)})
            # A query that is just a page's name must not cost the page every link to it.
            if title and not scan.overlapping.issuperset(chain([title], _body(item.annotation))):
                pages.add(name)
    return {text for text, count in documents.items() if count > _MOST_DOCUMENTS}, pages


def _body(annotation: Annotation) -> Iterator[str]:
    return (s.text for s in annotation.sentences if s.role == "body" and is_prose(s))


class _Finder:
    """`pages` are the documents, of any shard, that can govern."""

    def __init__(
        self,
        selection: Selection,
        overlaps: Callable[[str], bool],
        boilerplate: Container[str],
        pages: Container[str],
    ) -> None:
        self._selection, self._overlaps = selection, overlaps
        self._boilerplate, self._pages = boilerplate, pages
        self._texts: list[str] = []
        self._numbers: dict[str, int] = {}
        self._governors: dict[tuple[int, ...], int] = {}
        self._wholes: dict[int, int] = {}
        self._documents: list[tuple[str, str, Split, int]] = []
        self._linked: dict[str, int] = {}
        self._of_pages = 0, 0
        self._rows = array("i")

    def add_documents(self, documents: Iterable[CorpusDocument]) -> None:
        chosen = [item for item in documents if item.entry.identity in self._selection.splits]
        held_out = list(map(self._selection.held_out_of, chosen))
        for place, item in enumerate(chosen):
            self._add_page(item, held_out[place])
        self._of_pages = len(self._texts), len(self._governors)
        for place, item in enumerate(chosen):
            self._add_pairs(place, item, held_out[place])

    def _add_page(self, item: CorpusDocument, held_out: Container[str]) -> None:
        name, annotation, page = item.entry.identity, item.annotation, -1
        split = self._selection.splits[name] if self._selection.is_held_whole(name) else "train"
        if name in self._pages:
            lead = [text for text in _body(annotation) if text not in held_out][:LEAD]
            page = self._governor(len(self._documents), [annotation.title, *lead])
        self._documents.append((name, item.entry.source, split, page))

    def _add_pairs(self, place: int, item: CorpusDocument, held_out: Mapping[str, Split]) -> None:
        name, annotation = item.entry.identity, item.annotation
        whole = self._selection.is_held_whole(name)
        unseen: Mapping[str, Split] = {} if whole else held_out  # what no governor may hold
        prose = {s.index: s.text for s in annotation.sentences if is_prose(s)}
        for target, kind, page, texts in _governing(name, annotation, prose):
            if not self._usable(text := prose[target]):
                continue
            split = held_out.get(text, "train")
            if page in self._pages:
                governor = ~self._linked.setdefault(page, len(self._linked))
                self._add(text, governor, kind, place, split)
            elif texts and all(
                t != text and t not in unseen and self._number(t) >= 0 for t in texts
            ):
                self._add(text, self._governor(place, texts), kind, place, split)

        asking = _asking(annotation, self._selection.benchmark_reports)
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
            for (kind, query), below in self._parts(annotation, passage, asking).items():
                governed = [t for t in below if t != query and t not in unseen and self._usable(t)]
                if governed and query not in unseen and self._usable(query):
                    part = self._governor(place, governed, passage=True)
                    self._wholes.setdefault(part, found)
                    self._add(query, part, kind, place, self._split(name, query))

    def _split(self, name: str, query: str) -> Split:
        """Some structure is held out too, for tuning alone."""
        if self._selection.is_held_whole(name):
            return self._selection.splits[name]
        drawn = split_of(query, *self._selection.sentence_shares or (0, 0))
        return "dev" if drawn == "dev" and is_tuning(query) else "train"

    @staticmethod
    def _parts(
        annotation: Annotation, passage: Passage, asking: Mapping[int, list[_Query]]
    ) -> dict[_Query, dict[str, None]]:
        """The sentences of the passage that each piece of structure governs."""
        headings = [text for text in passage.above if text != annotation.title]
        parts = defaultdict[_Query, dict[str, None]](dict)
        if above := as_text(headings) or annotation.title:
            parts["heading", above] = dict.fromkeys(passage.sentences)
        for index in passage.span:
            for query in asking.get(index, ()):
                parts[query][annotation.sentences[index].text] = None
        return parts

    def add_labels(self, labels: Iterable[tuple[str, str]]) -> None:
        place = len(self._documents)
        self._documents.append(("", "", "train", -1))
        for query, answer in labels:
            if min(self._number(query), self._number(answer)) >= 0:
                self._add(query, self._governor(place, [answer]), "label", place, "train")

    def finished(self) -> tuple[list[str], PairShard]:
        ordered, documents, governors = sorted(self._texts), self._documents, self._governors
        places = {text: place for place, text in enumerate(ordered)}
        numbers, objects = partial(np.fromiter, dtype=np.int32), partial(np.fromiter, dtype=object)
        return ordered, PairShard(
            numbers(places[text] for text in self._texts),
            numbers(self._of_pages),
            objects(name for name, _, _, _ in documents),
            objects(source for _, source, _, _ in documents),
            objects(split for _, _, split, _ in documents),
            numbers(page for *_, page in documents),
            numbers(len(key) - 2 for key in governors),
            numbers(chain.from_iterable(key[2:] for key in governors)),
            numbers(key[1] for key in governors),
            numbers(self._wholes.get(number, number) for number in governors.values()),
            objects(self._linked),
            *np.array(self._rows, np.int32).reshape(-1, len(EDGE_COLUMNS)).T,
        )

    def _add(self, text: str, governor: int, kind: str, place: int, split: Split) -> None:
        self._rows.extend(
            (self._number(text), governor, KINDS.index(kind), place, SPLITS.index(split))
        )

    def _usable(self, text: str) -> bool:
        return text not in self._boilerplate and self._number(text) >= 0

    def _number(self, text: str) -> int:
        """-1 for a text that may not be used."""
        if not text:
            return -1
        if text not in self._numbers:
            overlaps = self._overlaps(text)
            self._numbers[text] = -1 if overlaps else len(self._texts)
            if not overlaps:
                self._texts.append(text)
        return self._numbers[text]

    def _governor(self, place: int, texts: Iterable[str], *, passage: bool = False) -> int:
        parts = [number for number in map(self._number, texts) if number >= 0]
        return self._governors.setdefault((passage, place, *parts), len(self._governors))


def _governing(
    name: str, annotation: Annotation, targets: Container[int]
) -> Iterator[tuple[int, str, str, list[str]]]:
    """(target, kind, the page that governs it, or else the texts that do)."""
    for edge in annotation.dependencies:
        if edge.target not in targets:
            continue
        if edge.kind in ("link", "table"):
            yield edge.target, edge.kind, edge.linked or "", []
        elif edge.kind == "title":
            yield edge.target, "title", name, []
        elif edge.kind == window_kind(-1):
            yield edge.target, "window", "", [edge.text]


def _asking(annotation: Annotation, reports: Container[str | None]) -> dict[int, list[_Query]]:
    """By sentence, the structure besides its headings that is a query for it."""
    found = defaultdict[int, list[_Query]](list)
    for edge in annotation.dependencies:
        if (kind := _ASKING.get(edge.kind)) and edge.linked not in reports:
            found[edge.target].append((kind, edge.text))
    return found
