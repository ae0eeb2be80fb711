"""Finds the target sentences, the text that is trained on, and the label-free task's passages.

Every profile needs these. Screening learns from the targets, and a held-out sentence can judge a
model only if nothing in training reads the same.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from outlinevec.corpus.preparation.scan import Scan, texts_of
from outlinevec.corpus.preparation.selection import Selection
from outlinevec.corpus.preparation.settings import PrepareSettings
from outlinevec.corpus.recurrent.examples import PREVIOUS
from outlinevec.corpus.sections import Section, sample_passages, sections_of
from outlinevec.corpus.shards import CorpusDocument
from outlinevec.corpus.splits import SPLITS, Split
from outlinevec.document import Annotation, window_kind
from outlinevec.progress import counted


@dataclass(frozen=True, slots=True)
class Target:
    """Texts are numbers in `Targets.tokens`. Only the recurrent families need the context."""

    text: int
    previous: tuple[int, ...] = ()  # nearest first, with -1 for none
    governors: tuple[tuple[int, str], ...] = ()  # each with its kind


class Targets:
    def __init__(
        self, scan: Scan, selection: Selection, settings: PrepareSettings, *, contexts: bool
    ) -> None:
        self.tokens: list[str] = []  # of each distinct text, with spaces between them
        self.of_split: dict[Split, list[Target]] = {split: [] for split in SPLITS}
        self.trained: set[int] = set()
        self.asked: list[Section] = []
        self.passages: list[Section] = []  # a sample of those without a query
        self.dates: dict[str, str] = {}
        self.dropped = Counter[str]()
        self._selection, self._settings, self._contexts = selection, settings, contexts
        self._numbers = dict.fromkeys(scan.overlapping, -1)
        self._uses = {split: Counter[int]() for split in SPLITS}
        self._governing: set[int] = set()
        for shard in counted(scan.shards, len(scan.shards), "shards searched for sentences"):
            documents = shard.documents()
            self._own_tokens = dict(zip(texts_of(documents), scan.tokens[shard], strict=True))
            for document in documents:
                if document.entry.identity in selection.splits:
                    self._add(document)
            self.passages = sample_passages(self.passages)
        self._drop_learned()

    def words(self, text: int) -> list[str]:
        """As much of a text as a recurrent model reads."""
        return self.tokens[text].split()[: self._settings.max_words]

    def word_counts(self) -> Counter[str]:
        """In the distinct texts that are trained on."""
        return Counter(word for text in self.trained for word in self.tokens[text].lower().split())

    def _number(self, text: str) -> int:
        """-1 for a text that overlaps a benchmark's query."""
        if (number := self._numbers.get(text)) is None:
            number = self._numbers[text] = len(self.tokens)
            self.tokens.append(self._own_tokens[text])
        return number

    def _add(self, document: CorpusDocument) -> None:
        name, annotation = document.entry.identity, document.annotation
        split, held_out = self._selection.splits[name], self._selection.held_out_of(document)
        self._add_targets(annotation, split, held_out if split == "train" else ())
        whole = self._selection.is_held_whole(name)
        for section in sections_of(name, annotation, held_out, whole, self._is_usable):
            (self.asked if section.query else self.passages).append(section)
        if document.entry.date:
            self.dates[name] = document.entry.date
        if split == "train":
            read = (s.text for s in annotation.sentences if s.role != "code")
            self.trained |= {self._number(text) for text in read if text not in held_out} - {-1}

    def _is_usable(self, text: str) -> bool:
        return self._number(text) >= 0

    def _add_targets(self, annotation: Annotation, split: Split, held_out: Collection[str]) -> None:
        before: dict[int, int] = {}
        governors: defaultdict[int, list[tuple[int, str]]] = defaultdict(list)
        window, settings, uses = window_kind(-1), self._settings, self._uses[split]
        for edge in annotation.dependencies:
            withheld = edge.linked in self._selection.benchmark_reports or edge.text in held_out
            if withheld or (text := self._number(edge.text)) < 0:
                continue
            governors[edge.target].append((text, edge.kind))
            if edge.kind == window and edge.governor is not None:
                before[edge.target] = edge.governor

        for sentence in annotation.sentences:
            if sentence.role == "code":
                self.dropped["code"] += 1
            elif sentence.text in held_out:
                self.dropped["held out to judge the models"] += 1
            elif (text := self._number(sentence.text)) < 0:
                self.dropped["overlaps a benchmark query"] += 1
            elif len(self.tokens[text].split(None, settings.min_words)) < settings.min_words:
                self.dropped["too short for a target"] += 1
            elif sentence.index not in before:
                # Every family must predict every target, or their losses would not compare.
                self.dropped["no previous sentence"] += 1
            else:
                target, above = Target(text), tuple(governors[sentence.index])
                if self._contexts:
                    target = Target(text, self._previous(annotation, sentence.index, before), above)
                uses[text] += 1
                if uses[text] > settings.max_repeats:
                    self.dropped["repeated too often"] += 1
                    continue
                self.of_split[split].append(target)
                if split == "train":
                    self._governing.update(governor for governor, _ in above)

    def _previous(
        self, annotation: Annotation, place: int, before: dict[int, int]
    ) -> tuple[int, ...]:
        found: list[int] = []
        while place in before and len(found) < PREVIOUS:
            place = before[place]
            found.append(self._number(annotation.sentences[place].text))
        return (*found, *[-1] * (PREVIOUS - len(found)))

    def _drop_learned(self) -> None:
        """Drop each held-out sentence that a recurrent model could not tell from training text."""

        def as_read(text: int) -> str:
            return " ".join(self.words(text)).lower()

        held_out = [target.text for split in SPLITS[1:] for target in self.of_split[split]]
        unseen = {*map(as_read, held_out), *(as_read(self._number(s.query)) for s in self.asked)}
        unseen.difference_update(map(as_read, self.trained | self._governing))
        self.asked = [s for s in self.asked if as_read(self._number(s.query)) in unseen]
        for split in SPLITS[1:]:
            self.of_split[split] = [t for t in self.of_split[split] if as_read(t.text) in unseen]
        left = sum(len(self.of_split[split]) for split in SPLITS[1:])
        self.dropped["held out, but also in training"] = len(held_out) - left
