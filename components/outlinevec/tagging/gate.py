"""Whether a new classifier, or new lessons, may replace those in use."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from outlinevec.models.vector_cache import Encode
from outlinevec.tagging.classifier import Classifier
from outlinevec.tagging.lessons import Lessons
from outlinevec.tagging.tagger import Tagger
from outlinevec.tagging.teaching import Corrected, loss, teach
from outlinevec.tagging.training import FEWEST_HELD_OUT, reciprocal_ranks

_Part = TypeVar("_Part", Classifier, Lessons)
_TOLERANCE = 0.01  # of MRR, which a release loses merely by having more entries


class Choice(NamedTuple, Generic[_Part]):
    """`refusal` says why the new one was not chosen."""

    chosen: _Part
    scores: dict[str, float]
    refusal: str = ""


def choose_classifier(
    new: Classifier, old: Classifier | None, encode: Encode
) -> Choice[Classifier]:
    """On the examples that the old one held out. `encode` is the new one's.

    Too few of them, as in a small or an unrelated catalog, can show nothing against it.
    """
    scores = {"held_out_examples": float(len(new.held_out))}
    if new.held_out:
        scores["held_out_mrr"] = float(np.mean([rank for *_, rank in new.held_out]))
    shared = [row for row in (old.held_out if old else ()) if row[0] in new.catalog.places]
    if not old or len(shared) < FEWEST_HELD_OUT:
        return Choice(new, scores)
    before = np.array([rank for *_, rank in shared])
    after = np.array(reciprocal_ranks(new, [(name, text) for name, text, _ in shared], encode))
    scores["mrr_gain"] = float(np.mean(after - before))
    if not _is_loss(after - before + _TOLERANCE):
        return Choice(new, scores)
    figures = f"{after.mean():.3f} against {before.mean():.3f}"
    return Choice(old, scores, f"its MRR on {len(shared)} held-out examples is {figures}")


def choose_lessons(tagger: Tagger, reports: Sequence[Corrected], old: Lessons) -> Choice[Lessons]:
    """Against no lessons and the old ones, each on the reports that it has not learned.

    `tagger` has none. Old lessons go, however good, once one of their corrections has gone.
    """
    if not reports:
        return Choice(Lessons(), {})
    new, chances = teach(tagger, reports)
    losses = np.array(list(map(loss, reports, chances)))
    untaught = np.array([loss(one, tagger.chances(one.evidence)[1]) for one in reports])
    scores = {
        "corrected_reports": float(len(reports)),
        "report_error": float(losses.mean()),
        "report_error_untaught": float(untaught.mean()),
    }
    rivals = [(Lessons(), untaught - losses)]
    if old.corrections and set(old.corrections) <= set(new.corrections):
        earlier = Tagger(tagger.classifier, tagger.encode, tagger.model, old)
        unseen = [n for n, one in enumerate(reports) if one.digests.isdisjoint(old.corrections)]
        errors = [loss(reports[n], earlier.chances(reports[n].evidence)[1]) for n in unseen]
        rivals.insert(0, (old, errors - losses[unseen]))
    for rival, gains in rivals:
        if _is_loss(gains):
            return Choice(rival, scores, f"it errs more on {len(gains)} held-out corrected reports")
    return Choice(new, scores)


def _is_loss(gains: np.ndarray) -> bool:
    """By more than one standard error."""
    return len(gains) > 1 and bool(gains.mean() + gains.std(ddof=1) / len(gains) ** 0.5 < 0)
