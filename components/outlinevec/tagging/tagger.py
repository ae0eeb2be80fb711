"""Decides a report's tags as a whole, and puts each on the sentences that show it."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from outlinevec.document import Annotation
from outlinevec.errors import BadQuery
from outlinevec.evaluation.judgments.records import Correction
from outlinevec.evaluation.judgments.resolving import Pieces
from outlinevec.models.embedder import Embedder, Vectors, version_name
from outlinevec.models.vector_cache import Encode
from outlinevec.tagging.classifier import Classifier
from outlinevec.tagging.evidence import (
    SURE_NAME,
    Evidence,
    Weights,
    fitted_weights,
    kind_of,
    see,
    sigmoid,
    weigh,
)
from outlinevec.tagging.lessons import Lessons
from outlinevec.tagging.results import Tag, TaggedReport, TaggedSentence
from outlinevec.tagging.statements import Statements
from outlinevec.tagging.words import Places

# F1 is highest at a threshold near half of its own value, so a weaker tagger needs a lower one.
THRESHOLDS = {"many examples": 0.4, "few examples": 0.3}
LEAST_SUPPORT = 0.15  # for a sentence besides a tag's best one
_SURE_CHILD = 0.6  # of its group's probability
_MEANT_NAME = 0.3  # the share from which a name marks a tag as stated


@dataclass
class _Found:
    """An entry that the report has. `support` is by the sentence's place in the report."""

    score: float
    support: dict[int, float] = field(default_factory=dict)
    confirmed: bool = False


@dataclass(frozen=True)
class Tagger:
    """`encode` gives the vectors of `model`, which the classifier must fit."""

    classifier: Classifier
    encode: Encode
    model: str
    lessons: Lessons = field(default_factory=Lessons)
    given_weights: Weights | None = None

    @property
    def version(self) -> str:
        if not self.lessons.corrections:
            return self.classifier.version
        taught = " ".join([self.classifier.version, *sorted(self.lessons.corrections)])
        return version_name("tagger", hashlib.sha256(taught.encode()).hexdigest())

    @property
    def threshold(self) -> float:
        return THRESHOLDS[kind_of(self.classifier)]

    @cached_property
    def weights(self) -> Weights:
        return self.given_weights or fitted_weights(kind_of(self.classifier))

    @cached_property
    def statements(self) -> Statements:
        return Statements(self.classifier.catalog, self.classifier.name_shares)

    def evidence(self, report: Annotation) -> Evidence:
        seen = see(self.classifier, self.statements, report, self.encode)
        return weigh(self.classifier, seen, self.weights)

    def chances(self, evidence: Evidence) -> tuple[Vectors, Vectors]:
        """Of each group: in each sentence that was read, and in the report."""
        by_sentence = self.lessons.sentence_logits(evidence, self.classifier.vocabulary)
        whole = self.lessons.report_chances(evidence, by_sentence, self.weights)
        return sigmoid(by_sentence), whole

    def tag(
        self,
        document: str,
        report: Annotation,
        corrections: Sequence[Correction] = (),
        threshold: float | None = None,
        evidence: Evidence | None = None,
    ) -> TaggedReport:
        """`corrections` are this report's. They and stated tags hold whatever the threshold."""
        check_threshold(threshold)
        evidence, entries = evidence or self.evidence(report), self.classifier.catalog.entries
        by_sentence, whole = self.chances(evidence)
        found = self._decide(evidence, by_sentence, whole, threshold or self.threshold)
        texts = [sentence.text for sentence in report.sentences]
        self._correct(found, texts, corrections, evidence, by_sentence)

        seen, tags = evidence.seen, defaultdict[int, list[Tag]](list)
        vectors = dict(zip(seen.places.tolist(), seen.read.vectors, strict=True))
        if unread := sorted({n for one in found.values() for n in one.support} - vectors.keys()):
            more = self.classifier.read([texts[n] for n in unread], self.encode).vectors
            vectors.update(zip(unread, more, strict=True))
        for place, one in sorted(found.items(), key=lambda pair: (-pair[1].score, pair[0])):
            entry = entries[place]
            for n, support in one.support.items():
                stated = place in seen.ids[n] or seen.names[n].get(place, 0) >= _MEANT_NAME
                example = self.classifier.example(vectors[n], place)
                scores = round(one.score, 2), round(support, 2)
                tags[n].append(Tag(entry.id, entry.name, *scores, stated, one.confirmed, example))
        sentences = [
            TaggedSentence(s.text, tags[n], n, s.role, self.model, document, report.marking)
            for n, s in enumerate(report.sentences)
        ]
        about = report.title, report.date, report.url
        return TaggedReport(document, report.marking, self.version, sentences, *about)

    def _decide(
        self, evidence: Evidence, by_sentence: Vectors, whole: Vectors, threshold: float
    ) -> dict[int, _Found]:
        """By the entry's place. A parent stands where its child would be a guess."""
        catalog, seen = self.classifier.catalog, evidence.seen
        best = by_sentence.max(axis=0, initial=1e-9)
        found, covered = dict[int, _Found](), set[tuple[int, int]]()

        def score(place: int, support: float) -> float:
            """A child has the part of its group's score that its own evidence earns."""
            group = catalog.groups[place]
            part = 1 if place == catalog.heads[group] else min(1, support / best[group])
            return float(whole[group] * part)

        def add(place: int, sentence: int, support: float, least: float = 0) -> None:
            one = found.setdefault(place, _Found(0))
            one.score = max(one.score, score(place, support), least)
            one.support.setdefault(sentence, support)
            covered.add((sentence, catalog.groups[place]))

        for sentence, places in enumerate(seen.ids):
            for place in places:
                add(place, sentence, 1)
        for sentence, supports in zip(seen.places.tolist(), by_sentence, strict=True):
            for place, share in seen.names[sentence].items():
                if share >= SURE_NAME and (sentence, group := catalog.groups[place]) not in covered:
                    add(place, sentence, float(supports[group]), self.weights.stated["name"])
        stated = {group for _, group in covered}
        for group in np.flatnonzero(whole >= threshold).tolist():
            supports = by_sentence[:, group]
            rows = np.flatnonzero(supports >= LEAST_SUPPORT)
            if not len(rows) and len(supports) and group not in stated:
                rows = np.array([supports.argmax()])
            guesses = self._children(evidence, group, rows)
            for row, child, share in sorted(guesses, key=lambda one: -supports[one[0]] * one[2]):
                if (sentence := int(seen.places[row]), group) not in covered:
                    support = float(supports[row])
                    is_sure = share >= _SURE_CHILD and score(child, support * share) >= threshold
                    if child != catalog.heads[group] and (is_sure or child in found):
                        add(child, sentence, support * share)
                    else:
                        add(catalog.heads[group], sentence, support)
        return found

    def _children(
        self, evidence: Evidence, group: int, rows: Places
    ) -> Iterator[tuple[int, int, float]]:
        """For each of these sentences, the group's likeliest entry and its share."""
        members = np.flatnonzero(np.array(self.classifier.catalog.groups) == group)
        if len(members) == 1 or not len(rows):
            yield from ((row, int(members[0]), 1.0) for row in rows)
            return
        chances = self.classifier.probabilities(evidence.seen.read.at(rows))[:, members] + 1e-30
        for row, own in zip(rows, chances, strict=True):
            yield row, int(members[own.argmax()]), float(own.max() / own.sum())

    def _correct(
        self,
        found: dict[int, _Found],
        texts: Sequence[str],
        corrections: Sequence[Correction],
        evidence: Evidence,
        by_sentence: Vectors,
    ) -> None:
        """Rejections come first. An id that the catalog lacks is another catalog's."""
        catalog = self.classifier.catalog
        known = [one for one in corrections if one.tag in catalog.places and texts]
        pieces = Pieces(texts if known else [])
        for one in sorted(known, key=lambda one: (one.verdict != "reject", not one.quote)):
            place, quoted = catalog.places[one.tag], pieces.sentences(one.quote)
            had = found.pop(place, _Found(0))
            if one.verdict == "reject":
                left = {n: s for n, s in had.support.items() if one.quote and n not in quoted}
                had = replace(had, support=left)
            else:
                had = _Found(1, had.support | dict.fromkeys(quoted, 1.0), confirmed=True)
                if not had.support:  # so its likeliest sentence must carry it
                    chances = by_sentence[:, catalog.groups[place]].tolist()
                    likely = zip(evidence.seen.places.tolist(), chances, strict=True)
                    had.support.update([max(likely, key=lambda pair: pair[1], default=(0, 0.0))])
            if had.support:
                found[place] = had


def encoder(model: Embedder) -> Encode:
    return partial(model.encode, truncate=True)


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 < threshold <= 1:
        raise BadQuery(f"a threshold is a probability above 0, such as 0.5, and not {threshold}")
