"""The ways to choose among a reference's candidates: the default, the paper's, three baselines."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from outlinevec.coreference.discourse import Candidate, Choice, Discourse
from outlinevec.coreference.evidence import evidence
from outlinevec.coreference.mentions import Entity, Reference
from outlinevec.coreference.salience import Salience
from outlinevec.coreference.weights import LOSS, MARGIN, WEIGHTS

if TYPE_CHECKING:
    from outlinevec.coreference.loss import Scorer, Trial

Choices = dict[Reference, Choice]
Penalties = Mapping[tuple[Reference, Entity], float]
Ranking = list[tuple[float, Candidate]]


def _choice(ranking: Ranking, margin: float) -> Choice:
    """The best candidate, if it leads both the next and abstaining by more than `margin`."""
    lead = ranking[0][0] - max([0.0, *(score for score, _ in ranking[1:2])])
    return Choice(ranking[0][1] if lead > margin else None, lead)


def _ranked(scores: list[float], candidates: list[Candidate]) -> Ranking:
    return sorted(zip(scores, candidates, strict=True), key=lambda pair: -pair[0])


def paper(discourse: Discourse, scorer: "Scorer", references: Iterable[Reference]) -> Choices:
    """The candidate with the lowest loss, if that is below the loss of the sentence as it is."""
    options = {reference: discourse.candidates[reference] for reference in references}
    trials: list[Trial] = [(ref, one) for ref in options for one in (None, *options[ref])]
    losses, choices = iter(scorer.losses(discourse, trials)), {}
    for reference, candidates in options.items():
        original = next(losses)
        ranking = _ranked([original - next(losses) for _ in candidates], candidates)
        gain, best = ranking[0]
        choices[reference] = Choice(best if gain > 0 else None, _choice(ranking, 0).margin)
    return choices


def _rankings(discourse: Discourse, penalties: Penalties) -> dict[Reference, Ranking]:
    salience, rankings = Salience(discourse), {}
    for reference, candidates in discourse.candidates.items():
        weights = WEIGHTS[reference.form]
        scores = [
            sum(weights.get(name, 0) * x for name, x in evidence(salience, reference, one).items())
            - penalties.get((reference, one.entity), 0)
            for one in candidates
        ]
        rankings[reference] = ranking = _ranked(scores, candidates)
        if ranking[0][0] > 0:
            salience.note(reference, ranking[0][1].entity, _choice(ranking, 0).margin)
    return rankings


def default(discourse: Discourse, scorer: "Scorer | None", margin: float = MARGIN) -> Choices:
    """Structure, recency and agreement rank the candidates, and the loss settles close calls."""
    rankings = _rankings(discourse, {})
    if scorer is not None:
        rankings = _rankings(discourse, _penalties(discourse, scorer, rankings))
    return {reference: _choice(ranking, margin) for reference, ranking in rankings.items()}


def _penalties(
    discourse: Discourse, scorer: "Scorer", rankings: dict[Reference, Ranking]
) -> Penalties:
    """For the candidates that the loss could tell apart, how far each is from the lowest."""
    close = {
        reference: [one for score, one in ranking if score > max(0, ranking[0][0] - 2 * LOSS)]
        for reference, ranking in rankings.items()
    }
    close = {reference: rivals for reference, rivals in close.items() if len(rivals) > 1}
    losses = iter(scorer.losses(discourse, [(ref, one) for ref in close for one in close[ref]]))
    penalties = {}
    for reference, rivals in close.items():
        own = [next(losses) for _ in rivals]
        for one, loss in zip(rivals, own, strict=True):
            penalties[reference, one.entity] = LOSS * min(1.0, (loss - min(own)) / 0.3)
    return penalties


def _baseline(
    pick: Callable[[list[Candidate]], Candidate | None],
) -> Callable[[Discourse], Choices]:
    return lambda discourse: {ref: Choice(pick(c)) for ref, c in discourse.candidates.items()}


BASELINES = {
    "nearest": _baseline(lambda candidates: candidates[0]),
    "frequent": _baseline(lambda candidates: max(candidates, key=lambda c: len(c.entity.mentions))),
    "title": _baseline(
        lambda candidates: min(
            (one for one in candidates if "title" in one.governs),
            key=lambda one: one.entity.mentions[0],
            default=None,
        )
    ),
}
METHODS = ("default", "paper", *BASELINES)
