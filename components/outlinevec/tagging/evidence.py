"""From a classifier's view of sentences to probabilities: for each sentence, then for the report.

Each step is a logistic regression on a few cues, whose weights benchmarks/tagger_weights.py fits
on labelled reports. One set serves catalogs with many examples, and another all the rest.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from outlinevec.document import Annotation
from outlinevec.models.embedder import Vectors
from outlinevec.models.vector_cache import Encode
from outlinevec.tagging.asides import find_asides
from outlinevec.tagging.classifier import Classifier, Read
from outlinevec.tagging.statements import Statements
from outlinevec.tagging.words import Places, parts_of

Cues = dict[str, Vectors]
"""Arrays that broadcast to one shape, whose last axis is the catalog's groups."""

SURE_NAME = 0.5  # the share from which a name is a tag
_FULL_WORDS = 6  # a shorter text counts for less
_MANY_EXAMPLES, _LEAST_CHANCE = 1000, 0.003
_PEAKS = ("classifier", "nearest", "profile", "name")


@dataclass(frozen=True)
class Weights:
    """`stated` is how often an `id` or a `name` is right where nothing else speaks for it."""

    sentence: dict[str, float]
    report: dict[str, float]
    stated: dict[str, float]


@cache
def fitted_weights(kind: str) -> Weights:
    stored = (files("outlinevec.tagging") / "assets" / "weights.json").read_text("utf-8")
    return Weights(**json.loads(stored)[kind])


def kind_of(classifier: Classifier) -> str:
    return "many examples" if classifier.is_example.sum() >= _MANY_EXAMPLES else "few examples"


@dataclass(frozen=True)
class Seen:
    """A report as it was read. Asides and bare indicators are not, which spares the base."""

    ids: list[list[int]]  # by sentence, the places of the entries whose ids it states
    names: list[dict[int, float]]  # the same for names, with their shares
    places: Places  # of the sentences that were read
    words: Vectors  # how many each of those has
    read: Read


@dataclass(frozen=True)
class Evidence:
    seen: Seen
    logits: Vectors  # (sentences read, groups)
    peaks: Cues  # (groups,): what the report's best sentences show
    least: Vectors  # (groups,): the probability that being stated gives by itself


def see(classifier: Classifier, statements: Statements, report: Annotation, encode: Encode) -> Seen:
    texts = [sentence.text for sentence in report.sentences]
    stated, asides = list(map(statements.within, texts)), find_asides(report)
    names = [{} if aside else found for (_, found), aside in zip(stated, asides, strict=True)]
    words = list(map(_words, texts))
    places = [n for n, aside in enumerate(asides) if not aside and (words[n] > 1 or names[n])]
    read = classifier.read([texts[n] for n in places], encode)
    counts = np.array([words[n] for n in places], np.float32)
    return Seen([ids for ids, _ in stated], names, np.array(places, np.intp), counts, read)


def _words(text: str) -> float:
    """Two characters of a script without spaces count as one."""
    unspaced = 0 if text.isascii() else sum("\u3040" <= letter <= "\u9fff" for letter in text)
    return len(text.split()) + unspaced / 2


def sentence_cues(classifier: Classifier, seen: Seen) -> Iterator[Cues]:
    """For a few sentences at a time, since a catalog and a report may both be long."""
    groups = classifier.catalog.groups
    for part in parts_of(len(seen.places)):
        read, words = seen.read.at(np.arange(len(seen.places))[part]), seen.words[part, None]
        chance, nothing = classifier.by_best_window(read)
        full = np.minimum(1, words / _FULL_WORDS)
        named = np.zeros_like(chance)
        for row, place in zip(named, seen.places[part], strict=True):
            for entry, share in seen.names[place].items():
                row[groups[entry]] = max(row[groups[entry]], share)
        by_profile = classifier.profile_vocabulary.times(read.profile_bags, classifier.of_profiles)
        yield {
            "classifier": np.log(full * chance + _LEAST_CHANCE),
            "nothing": nothing,
            "nearest": full * classifier.nearest(read),
            "profile": by_profile,
            "name": named,
            "length": np.log1p(np.minimum(words, 60)),
            **_constants(classifier),
        }


def weigh(classifier: Classifier, seen: Seen, weights: Weights) -> Evidence:
    count = len(classifier.catalog.heads)
    logits = [np.zeros((0, count), np.float32)]
    best = {name: np.zeros((3, count), np.float32) for name in _PEAKS}
    best["classifier"] += np.log(_LEAST_CHANCE)
    for cues in sentence_cues(classifier, seen):
        logits.append(combined(cues, weights.sentence))
        best = {n: np.sort(np.vstack([own, cues[n]]), axis=0)[-3:] for n, own in best.items()}
    peaks = {name: best[name][-1] for name in ("classifier", "nearest", "name")}
    peaks["repeated"] = np.log(np.exp(best["classifier"]).mean(axis=0))
    peaks["profile"] = best["profile"].mean(axis=0)
    least = np.float32(weights.stated["name"]) * (peaks["name"] >= SURE_NAME)
    stated = [classifier.catalog.groups[entry] for own in seen.ids for entry in own]
    least[stated] = weights.stated["id"]
    return Evidence(seen, np.concatenate(logits), peaks | _constants(classifier), least)


def report_cues(evidence: Evidence, logits: Vectors) -> Cues:
    """Lessons change the sentences' `logits`, and reach the report's through these two cues."""
    chances = sigmoid(logits)
    best, total = chances.max(axis=0, initial=0), chances.sum(axis=0)
    return {"best": np.log(best + _LEAST_CHANCE), "all": np.log1p(total), **evidence.peaks}


def _constants(classifier: Classifier) -> Cues:
    ones = np.ones(len(classifier.catalog.heads), np.float32)
    return {"size": np.log(len(ones), dtype=np.float32) * ones, "bias": ones}


def combined(cues: Cues, weights: dict[str, float]) -> Vectors:
    return np.asarray(sum(weight * cues[name] for name, weight in weights.items()), np.float32)


def sigmoid(logits: Vectors) -> Vectors:
    chances: Vectors = 1 / (1 + np.exp(-np.maximum(logits, -50)))
    return chances
