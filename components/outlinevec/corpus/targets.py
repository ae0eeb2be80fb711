"""Finds a shard's target sentences with their governors, and the label-free task's passages."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from typing import Self

from outlinevec.corpus.examples import PREVIOUS
from outlinevec.corpus.records import Column, Record, numbers, objects
from outlinevec.corpus.sections import Section, sections_of
from outlinevec.corpus.selection import Selection
from outlinevec.corpus.shard_cache import Cached
from outlinevec.corpus.splits import SPLITS
from outlinevec.corpus.survey import Contents, Keys, Survey, SurveyedShard, texts_of
from outlinevec.document import Annotation, window_kind


@dataclass(frozen=True)
class Targets(Record):
    """Texts are the shard's own numbers. No sentence is left out yet for what other shards hold."""

    targets: Column
    splits: Column
    previous: Column  # PREVIOUS for each target, with -1 for none
    governor_counts: Column
    governor_texts: Column
    governor_kinds: Column  # places in `kinds`
    kinds: Column
    used: Column  # every text that was looked at, in the order in which it first was
    trained: Column
    reasons: Column  # for which sentences were left out
    reason_counts: Column


@dataclass(frozen=True)
class Passages(Record):
    """The sections without a query."""

    splits: Column
    documents: Column
    queries: Column
    texts: Column

    @classmethod
    def of(cls, sections: list[Section], *more: Column) -> Self:
        splits, documents = objects(s.split for s in sections), (s.document for s in sections)
        queries, texts = objects(s.query for s in sections), objects(s.text for s in sections)
        return cls(splits, objects(documents), queries, texts, *more)

    def sections(self) -> Iterator[Section]:
        return map(Section, self.splits, self.documents, self.queries, self.texts)


@dataclass(frozen=True)
class Asked(Passages):
    """Those with one."""

    as_read: Column
    dates: Column


@dataclass(frozen=True, slots=True)
class _Example:
    target: int
    previous: list[int]
    governors: list[tuple[int, str]]


def find_targets(
    survey: Survey, shard: SurveyedShard, selection: Selection, min_words: int
) -> Cached:
    reports = [n for n in shard.found.read(Contents).linked if n in selection.benchmark_reports]
    inputs = "targets", shard.held_out(selection), reports, min_words
    return survey.cache.get(inputs, partial(_find, shard, selection, min_words))


class _Numbers(dict[str, int]):
    """A text's number in its shard, or -1 if it overlaps a benchmark's query."""

    def __init__(self, texts: dict[str, int], keys: Keys) -> None:
        self._texts, self._overlaps = texts, keys.overlaps
        self.lengths: list[int] = keys.lengths.tolist()

    def __missing__(self, text: str) -> int:
        number = self._texts[text]
        return self.setdefault(text, -1 if self._overlaps[number] else number)


def _find(shard: SurveyedShard, selection: Selection, min_words: int) -> Iterator[Record]:
    documents, keys = shard.stored.documents(), shard.found.read(Keys)
    table, dropped = _Numbers(texts_of(documents), keys), Counter[str]()
    examples: list[_Example] = []
    splits: list[int] = []
    sections: list[Section] = []
    trained: set[int] = set()
    for document in documents:
        if (split := selection.splits.get(document.entry.identity)) is None:
            continue
        annotation = document.annotation
        held_out = selection.held_out_of(document) if split == "train" else {}
        examples += _examples(annotation, selection, held_out, table, min_words, dropped)
        splits += [SPLITS.index(split)] * (len(examples) - len(splits))
        sections += sections_of(document, selection, lambda text: table[text] >= 0)
        if split == "train":
            texts_read = (s.text for s in annotation.sentences if s.role != "code")
            trained.update(table[text] for text in texts_read if text not in held_out)

    governors = [governor for example in examples for governor in example.governors]
    kinds: defaultdict[str, int] = defaultdict(count().__next__)
    yield Targets(
        numbers(example.target for example in examples),
        numbers(splits),
        numbers(chain.from_iterable(example.previous for example in examples)),
        numbers(len(example.governors) for example in examples),
        numbers([text for text, _ in governors]),
        numbers([kinds[kind] for _, kind in governors]),
        objects(kinds),
        numbers(number for number in table.values() if number >= 0),
        numbers(sorted(trained - {-1})),
        objects(dropped),
        numbers(dropped.values()),
    )
    yield Passages.of([section for section in sections if not section.query])
    asked = [section for section in sections if section.query]
    dates = {document.entry.identity: document.entry.date for document in documents}
    as_read = keys.as_read[numbers(table[section.query] for section in asked)]
    yield Asked.of(asked, as_read, objects(dates[section.document] for section in asked))


def _examples(
    annotation: Annotation,
    selection: Selection,
    held_out: Collection[str],
    table: _Numbers,
    min_words: int,
    dropped: Counter[str],
) -> Iterator[_Example]:
    before: dict[int, int] = {}
    governors: defaultdict[int, list[tuple[int, str]]] = defaultdict(list)
    window = window_kind(-1)
    for edge in annotation.dependencies:
        withheld = edge.linked in selection.benchmark_reports or edge.text in held_out
        if withheld or (text := table[edge.text]) < 0:
            continue
        governors[edge.target].append((text, edge.kind))
        if edge.kind == window and edge.governor is not None:
            before[edge.target] = edge.governor

    for sentence in annotation.sentences:
        if sentence.role == "code":
            dropped["code"] += 1
        elif sentence.text in held_out:
            dropped["held out to judge the models"] += 1
        elif (target := table[sentence.text]) < 0:
            dropped["overlaps a benchmark query"] += 1
        elif table.lengths[target] < min_words:
            dropped["too short for a target"] += 1
        elif sentence.index not in before:
            # Every family must be able to predict every target, or their losses would not compare.
            dropped["no previous sentence"] += 1
        else:
            previous, place = [-1] * PREVIOUS, sentence.index
            for distance in range(PREVIOUS):
                if place in before:
                    place = before[place]
                    previous[distance] = table[annotation.sentences[place].text]
            yield _Example(target, previous, governors[sentence.index])
