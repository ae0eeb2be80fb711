"""Scores several systems' rankings against judgments that never cover every hit.

Counting an unjudged hit as wrong punishes a system whose hits nobody was shown, and leaving it out
gives full marks to any system that finds the one known answer. So where people have judged a
question's hits down to some rank, an unjudged hit above that rank gets its chance of being right.
Below that rank, and where people only named answers, all systems are alike unjudged: it gets none.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from outlinevec.evaluation.judgments.resolving import Answered, Place

CUTOFF = 10
DISCOUNTS = 1 / np.log2(np.arange(2, 2 + CUTOFF))
_LEAST_DEPTH = 3
FEWEST_DIFFERING = 6  # fewer all fall on one side more than once in twenty times
_MOST_QUESTIONS = 10_000
_POWER_DEVIATIONS = 1.96 + 0.84  # for a 95% interval that leaves out zero four times in five

Rankings = Mapping[str, Sequence[Place]]
"""Each system's hits for one question, best first."""
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Marks:
    """One system's, by question. `unjudged` and `hits` count among its first ten."""

    ndcg_10: Floats
    recall_10: Floats
    unjudged: Floats
    hits: Floats


def score(asked: Sequence[tuple[Answered, Rankings]], systems: Sequence[str]) -> dict[str, Marks]:
    tops = [(one, {name: found[name][:CUTOFF] for name in systems}) for one, found in asked]
    chances, rows = _chances(tops, systems), {name: list[list[float]]() for name in systems}
    for one, found in tops:
        judged, depth = one.right | one.wrong, _judged_depth(one, found)
        hoped = {
            name: {place: chances[name] for place in found[name][:depth] if place not in judged}
            for name in systems
        }
        unknown = set[Place]().union(*hoped.values())
        more = sum(max(own.get(place, 0) for own in hoped.values()) for place in unknown)
        answers = max(1, len(one.answers) + more)
        ideal = np.clip(answers - np.arange(CUTOFF), 0, 1) @ DISCOUNTS
        for name, places in found.items():
            gains = _gains(one, places, hoped[name])
            ndcg = float(np.dot(gains, DISCOUNTS[: len(gains)]) / ideal)
            rows[name].append([ndcg, sum(gains) / answers, len({*places} - judged), len(places)])
    return {name: Marks(*np.array(own).reshape(-1, 4).T) for name, own in rows.items()}


def _gains(one: Answered, places: Sequence[Place], hoped: Mapping[Place, float]) -> list[float]:
    """A second passage of the same answer neither gains nor takes up a rank."""
    answer_of = {place: answer for answer in one.answers for place in answer}
    distinct = {answer_of.get(place, place): place for place in places}
    return [1 if place in answer_of else hoped.get(place, 0) for place in distinct.values()]


def _judged_depth(one: Answered, found: Rankings) -> int:
    """Down to which rank some system's hits are all judged; 0 if hits were not gone through."""
    judged = one.right | one.wrong
    depth = max(len(list(takewhile(judged.__contains__, own))) for own in found.values())
    any_wrong = any(one.wrong.intersection(own) for own in found.values())
    return depth if any_wrong and depth >= _LEAST_DEPTH else 0


def _chances(tops: Sequence[tuple[Answered, Rankings]], systems: Sequence[str]) -> dict[str, float]:
    """An unjudged hit is like the judged ones that only one system had.

    A system that misses the known answers is trusted that much less with its unknown hits.
    """
    right = judged = 0
    known = Counter[str]()
    for one, found in tops:
        depth, good = _judged_depth(one, found), one.right
        finders = Counter(place for own in found.values() for place in own[:depth])
        lone = {place for place, count in finders.items() if count == 1}
        right, judged = right + len(lone & good), judged + len(lone & (good | one.wrong))
        known.update({name: len(good.intersection(own)) for name, own in found.items()})
    most = max([1, *known.values()])
    return {name: right / (judged + 1) * known[name] / most for name in systems}


@dataclass(frozen=True)
class Difference:
    """The mean gain on the same questions, with its 95% interval if there are two or more.

    `more_questions` would settle it if the gain is as large as it seems. It is 0 if it is settled,
    and None if no likely number would.
    """

    gain: float
    low: float | None
    high: float | None
    better: int
    worse: int
    more_questions: int | None


def difference(new: Floats, old: Floats) -> Difference:
    """Student's paired interval, which keeps its promise on few questions as a bootstrap cannot."""
    gains = np.round(new - old, 12)
    count, mean = len(gains), float(gains.mean())
    better, worse = int((gains > 0).sum()), int((gains < 0).sum())
    if count < 2:
        return Difference(mean, None, None, better, worse, None)
    deviation = float(gains.std(ddof=1))
    half = float(stdtrit(count - 1, 0.975)) * deviation / math.sqrt(count)
    more: int | None = None
    if abs(mean) > half and better + worse >= FEWEST_DIFFERING:
        more = 0
    elif mean:
        needed = (_POWER_DEVIATIONS * deviation / mean) ** 2 + 2  # 2 for Student's wider tails
        needed = max(needed, count * FEWEST_DIFFERING / (better + worse), count + 1)
        more = math.ceil(needed) - count if needed < _MOST_QUESTIONS else None
    return Difference(mean, max(-1, mean - half), min(1, mean + half), better, worse, more)
