"""Finds the pairs in an annotated corpus, a shard at a time."""

from array import array
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, compress
from pathlib import Path

import numpy as np

from outlinevec.corpus.keys import among, more_often_than
from outlinevec.corpus.pair_shards import Numbers, PairFiles
from outlinevec.corpus.pairs import EDGE_COLUMNS, FORMAT, KINDS
from outlinevec.corpus.passages import is_prose, passages_of
from outlinevec.corpus.records import Column, flags, numbers, objects
from outlinevec.corpus.selection import Selection
from outlinevec.corpus.shards import CorpusDocument, part_name
from outlinevec.corpus.splits import SPLITS, Split
from outlinevec.corpus.survey import Contents, Keys, Survey, SurveyedShard, texts_of
from outlinevec.document import Annotation, window_kind
from outlinevec.progress import counted
from outlinevec.storage import replacing, write_json

LEAD = 12
"""The most sentences that follow a page's title."""

_MOST_DOCUMENTS = 5  # a sentence in more documents than this is boilerplate


def write_pairs(
    survey: Survey, selection: Selection, folder: Path, labels: Sequence[tuple[str, str]] = ()
) -> dict[str, int]:
    """Return the training pairs of each kind. `labels` are a user's own (query, answer) pairs."""
    counts = np.zeros(len(KINDS), np.int64)
    with replacing(folder) as draft:
        write_json(draft / "pairs.json", {"format": FORMAT})
        for number, files in enumerate(_files(survey, selection, labels)):
            files.write(draft, part_name(number))
            counts += files.kinds
    return dict(zip(KINDS, counts.tolist(), strict=True))


def _files(
    survey: Survey, selection: Selection, labels: Sequence[tuple[str, str]]
) -> Iterator[PairFiles]:
    pages: set[str] = set()

    def prose(shard: SurveyedShard) -> Column:
        contents = shard.found.read(Contents)
        chosen = flags(name in selection.splits for name in contents.identities)
        pages.update(contents.identities[chosen & contents.titled])
        return np.asarray(contents.prose[np.repeat(chosen, contents.prose_counts)])

    boilerplate = more_often_than(_MOST_DOCUMENTS, map(prose, survey.shards))
    for shard in counted(survey.shards, len(survey.shards), "shards searched for pairs"):
        common = among(shard.found.read(Keys).keys, boilerplate)
        linked = [name in pages for name in shard.found.read(Contents).linked]
        inputs = "pairs", shard.held_out(selection), np.flatnonzero(common).tolist(), linked
        make = partial(_of_shard, shard, selection, common, pages)
        yield survey.cache.get(inputs, make).read(PairFiles)
    if labels:
        finder = _Finder(selection, survey.benchmarks.overlaps_query, (), ())
        finder.add_labels(labels)
        yield finder.finished()


def _of_shard(
    shard: SurveyedShard, selection: Selection, common: Column, pages: Container[str]
) -> list[PairFiles]:
    texts = texts_of(documents := shard.stored.documents())
    overlapping = set(compress(texts, shard.found.read(Keys).overlaps))
    finder = _Finder(selection, overlapping.__contains__, set(compress(texts, common)), pages)
    chosen = [item for item in documents if item.entry.identity in selection.splits]
    for item in chosen:
        finder.add_page(item)
    for place, item in enumerate(chosen):
        finder.add_pairs(place, item)
    return [finder.finished()]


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
        self._documents: list[tuple[str, str, Split, int]] = []
        self._linked: dict[str, int] = {}
        self._of_pages = 0, 0
        self._rows = array("i")

    def add_page(self, item: CorpusDocument) -> None:
        name, annotation, page = item.entry.identity, item.annotation, -1
        whole, held_out = self._selection.is_held_whole(name), self._selection.held_out_of(item)
        split = self._selection.splits[name] if whole else "train"
        if name in self._pages:
            body = (s.text for s in annotation.sentences if s.role == "body" and is_prose(s))
            lead = [text for text in body if text not in held_out][:LEAD]
            page = self._governor(len(self._documents), [annotation.title, *lead])
        self._documents.append((name, item.entry.source, split, page))
        self._of_pages = len(self._texts), len(self._governors)

    def add_pairs(self, place: int, item: CorpusDocument) -> None:
        name, annotation = item.entry.identity, item.annotation
        held_out, whole = self._selection.held_out_of(item), self._selection.is_held_whole(name)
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
        place = len(self._documents)
        self._documents.append(("", "", "train", -1))
        for query, answer in labels:
            if min(self._number(query), self._number(answer)) >= 0:
                self._add(query, self._governor(place, [answer]), "label", place, "train")

    def finished(self) -> PairFiles:
        ordered, documents, governors = sorted(self._texts), self._documents, self._governors
        places = {text: place for place, text in enumerate(ordered)}
        found = Numbers(
            numbers(places[text] for text in self._texts),
            numbers(self._of_pages),
            objects(name for name, _, _, _ in documents),
            objects(source for _, source, _, _ in documents),
            objects(split for _, _, split, _ in documents),
            numbers(page for *_, page in documents),
            numbers(len(key) - 2 for key in governors),
            numbers(chain.from_iterable(key[2:] for key in governors)),
            numbers(key[1] for key in governors),
            objects(self._linked),
            *np.array(self._rows, np.int32).reshape(-1, len(EDGE_COLUMNS)).T,
        )
        return PairFiles.of(ordered, found, len(KINDS))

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
    nearest: dict[int, tuple[int, str]] = {}
    for edge in annotation.dependencies:
        if edge.target not in targets:
            continue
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
