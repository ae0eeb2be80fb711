"""Learns `Lessons` from corrected reports, and scores them on reports that they did not see."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from outlinevec.document import Annotation
from outlinevec.evaluation.judgments.records import Correction, Judged
from outlinevec.evaluation.judgments.resolving import Pieces
from outlinevec.models.embedder import Vectors
from outlinevec.tagging.evidence import Evidence, report_cues, sigmoid
from outlinevec.tagging.lessons import Lessons
from outlinevec.tagging.tagger import LEAST_SUPPORT, Tagger
from outlinevec.tagging.words import Places, parts_of

_FOLDS, _EPOCHS, _RATE, _BIAS_RATE = 4, 5, 0.7, 0.05
_BIAS_RIDGE, _WEIGHT_RIDGE = 1.0, 5.0
_UNKNOWN = -1


@dataclass(frozen=True)
class Corrected:
    """The answers are 1, 0, or -1 where a suggestion was neither accepted nor rejected."""

    evidence: Evidence
    by_sentence: NDArray[np.int8]  # (sentences read, groups)
    whole: NDArray[np.int8]  # (groups,)
    groups: set[int]  # that the analyst named
    digests: set[str]


def corrected(tagger: Tagger, report: Annotation, corrections: Sequence[Correction]) -> Corrected:
    """What the tagger did not suggest, and the analyst did not add, counts as absent."""
    catalog, evidence = tagger.classifier.catalog, tagger.evidence(report)
    supports, chances = tagger.chances(evidence)
    is_suggested = (chances >= tagger.threshold) | (evidence.least > 0)
    whole = np.where(is_suggested, _UNKNOWN, 0).astype(np.int8)
    by_sentence = np.where(supports >= LEAST_SUPPORT, whole, 0).astype(np.int8)
    pieces = Pieces([sentence.text for sentence in report.sentences])
    by_group = defaultdict[int, list[Correction]](list)
    for one in sorted(corrections, key=lambda one: (one.verdict != "reject", bool(one.quote))):
        by_group[catalog.groups[catalog.places[one.tag]]].append(one)
    for group, own in by_group.items():
        column = by_sentence[:, group]
        for one in own:
            is_right = one.verdict != "reject"
            if one.quote:
                column[np.isin(evidence.seen.places, pieces.sentences(one.quote))] = is_right
            else:
                column[:] = _UNKNOWN if is_right else 0
        is_accepted = own[-1].verdict != "reject"
        whole[group] = 1 if is_accepted else _UNKNOWN if column.any() else 0
    digests = Judged(corrections=tuple(corrections)).digests()
    return Corrected(evidence, by_sentence, whole, set(by_group), digests)


def teach(tagger: Tagger, reports: Sequence[Corrected]) -> tuple[Lessons, list[Vectors]]:
    """Also each report's probabilities, as lessons from only the other folds give them."""
    groups = np.array(sorted(set[int]().union(*(one.groups for one in reports))), np.intp)
    folds = [range(start, len(reports), _FOLDS) for start in range(min(_FOLDS, len(reports)))]
    unseen, chances = dict[int, Vectors](), dict[int, Vectors]()
    for fold in folds:
        others = [one for n, one in enumerate(reports) if n not in fold]
        lessons, vocabulary = _of_sentences(tagger, others, groups), tagger.classifier.vocabulary
        unseen |= {n: lessons.sentence_logits(reports[n].evidence, vocabulary) for n in fold}
    blank = Lessons(groups=groups, report_bias=np.zeros(len(groups), np.float32))
    for fold in folds:
        rest = [(one, unseen[n]) for n, one in enumerate(reports) if n not in fold]
        lessons = _of_reports(tagger, blank, rest) if rest else blank
        for n in fold:
            chances[n] = lessons.report_chances(reports[n].evidence, unseen[n], tagger.weights)
    every = [(one, unseen[n]) for n, one in enumerate(reports)]
    lessons = _of_reports(tagger, _of_sentences(tagger, reports, groups), every)
    digests = sorted(set[str]().union(*(one.digests for one in reports)))
    return replace(lessons, corrections=digests), [chances[n] for n in range(len(reports))]


def loss(report: Corrected, chances: Vectors) -> float:
    """The squared errors of a report's probabilities, summed over the answers that are known."""
    return float(np.square(chances - report.whole)[report.whole != _UNKNOWN].sum())


def _of_sentences(tagger: Tagger, reports: Sequence[Corrected], groups: Places) -> Lessons:
    """SGD from zero. It stops early, so a few corrections change little but their like."""
    vocabulary, width = tagger.classifier.vocabulary, len(tagger.classifier.centre)
    of_vectors, of_terms, bias = (
        np.zeros((*rows, len(groups)), np.float32)
        for rows in ([width], [len(vocabulary.terms)], [])
    )
    if bags := [bag for one in reports for bag in one.evidence.seen.read.bags]:
        vectors = np.concatenate([one.evidence.seen.read.vectors for one in reports])
        logits = np.concatenate([one.evidence.logits[:, groups] for one in reports])
        answers = np.concatenate([one.by_sentence[:, groups] for one in reports])
        random = np.random.default_rng(0)
        orders = [random.permutation(len(bags)) for _ in range(_EPOCHS)]
        batches = [order[part] for order in orders for part in parts_of(len(bags))]
        for step, batch in enumerate(batches):
            words, places = vocabulary.matrix([bags[n] for n in batch])
            change = vectors[batch] @ of_vectors + words @ of_terms[places] + bias
            error = (sigmoid(logits[batch] + change) - answers[batch]) * (answers[batch] >= 0)
            error *= 1 - step / len(batches)
            of_vectors -= _RATE * vectors[batch].T @ error
            of_terms[places] -= _RATE * words.T @ error
            bias -= _BIAS_RATE * error.sum(axis=0)
    return Lessons([], groups, of_vectors, of_terms.astype(np.float16), bias, np.zeros_like(bias))


def _of_reports(
    tagger: Tagger, lessons: Lessons, reports: Sequence[tuple[Corrected, Vectors]]
) -> Lessons:
    """Ridge logistic regression around the fitted weights. A report has its sentences' logits."""
    names, groups = list(tagger.weights.report), lessons.groups
    each = (report_cues(one.evidence, logits) for one, logits in reports)
    cues = np.array([np.broadcast_arrays(*(own[n] for n in names)) for own in each], np.float64)
    start = np.einsum("rcg,c->rg", cues, list(tagger.weights.report.values()))
    answers = np.array([one.whole for one, _ in reports])
    ridge = np.repeat([_WEIGHT_RIDGE, _BIAS_RIDGE], [len(names), len(groups)])

    def objective(values: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        logits = start + np.einsum("rcg,c->rg", cues, values[: len(names)])
        logits[:, groups] += values[len(names) :]
        losses = (np.logaddexp(0, logits) - answers * logits)[answers >= 0]
        error = (sigmoid(logits) - answers) * (answers >= 0)
        slopes = [*np.einsum("rcg,rg->c", cues, error), *error[:, groups].sum(axis=0)]
        return losses.sum() + ridge @ values**2 / 2, slopes + ridge * values

    values = minimize(objective, np.zeros(len(ridge)), jac=True, method="L-BFGS-B").x
    changes = dict(zip(names, values[: len(names)].tolist(), strict=True))
    return replace(
        lessons, report_weights=changes, report_bias=values[len(names) :].astype(np.float32)
    )
