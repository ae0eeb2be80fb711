"""What judged questions teach a search: the weights of its evidence, and where answers lie.

Each question has a *move*: from what the search found for it, to what answered it. A new query
follows the moves of the questions that are like it (`alike`), and their mean (`typical`). That is
the same as moving passages toward the questions that they answered, and needs no new vectors. A
passage may also gain by how many questions it has `answered`.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from outlinevec.index.fusion import LEAST_SPREAD, WEIGHTS
from outlinevec.index.vectors import Rows, VectorIndex
from outlinevec.models.embedder import Vectors, unit
from outlinevec.storage import replacing

LEARNED = "learned.safetensors"
DEFAULTS = np.array(list(WEIGHTS.values()), np.float32)
JUDGED = [list(WEIGHTS).index(name) for name in ("answered", "alike", "typical")]

# Each says how much evidence it takes to count for half, so that a few judgments change little.
_ENOUGH_ALIKE, _ENOUGH_QUESTIONS, _FIRMNESS = 0.3, 20, 4.0
_SHARPNESS, _TYPICAL_SCALE = 3, 3.0
_MOST_FREQUENT = 20
_BOUNDS = {
    "table": (-1, None),
    "fragment": (None, 0),
}  # any other evidence can only count for a row


@dataclass(frozen=True)
class Example:
    """A judged question, with the `evidence` for each of the `rows` that a search considers."""

    vector: Vectors
    rows: Rows
    evidence: Vectors  # (rows, WEIGHTS)
    answers: Sequence[Collection[int]]  # each by the rows that show it
    wrong: Collection[int]

    def target(self) -> Vectors:
        """How the chances of the `rows` should lie. All are 0 if no answer is among them."""
        scores, target = self.evidence @ DEFAULTS, np.zeros(len(self.rows), np.float32)
        for rows in self.answers or [set(self.rows.tolist()).difference(self.wrong)]:
            if (among := np.isin(self.rows, list(rows))).any():
                target[among] += _softmax(scores[among])
        return target / max(1, target.sum())


@dataclass(frozen=True)
class Learned:
    weights: Vectors
    questions: Vectors  # (questions, dimension)
    moves: Vectors  # (questions, dimension), in spreads
    answers: NDArray[np.int64]  # (pairs, 2): a question and a row

    def evidence(self, query: Vectors, rows: Rows, vectors: Vectors, without: int = -1) -> Vectors:
        """The `JUDGED` columns, as if there were no question number `without`."""
        own = np.sort(self.answers[self.answers[:, 0] != without, 1])
        counts = own.searchsorted(rows, "right") - own.searchsorted(rows)
        found = [np.log1p(counts), *(self.directions(query, without) @ vectors.T)]
        return np.stack(found, axis=1, dtype=np.float32)

    def directions(self, query: Vectors, without: int = -1) -> Vectors:
        """Those of `alike` and of `typical`."""
        centre, kept = self.questions.mean(axis=0), np.arange(len(self.questions)) != without
        likeness = (
            kept * np.maximum(self._centred @ unit((query - centre)[None])[0], 0) ** _SHARPNESS
        )
        alike = likeness / (_ENOUGH_ALIKE + likeness.sum())
        typical = _TYPICAL_SCALE * kept / (_ENOUGH_QUESTIONS + kept.sum())
        return np.asarray(np.stack([alike, typical], dtype=np.float32) @ self.moves)

    @cached_property
    def _centred(self) -> Vectors:
        return unit(self.questions - self.questions.mean(axis=0))

    def save(self, folder: Path, digest: str) -> None:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        with replacing(folder / LEARNED) as draft:
            draft.write_bytes(safetensors.numpy.save(arrays, {"judgments": digest}))


def read_learned(folder: Path) -> tuple[Learned | None, str]:
    """With the digest of the judgments that it is from."""
    if not (folder / LEARNED).exists():
        return None, ""
    file: Any = safetensors.safe_open(folder / LEARNED, "numpy")
    with file:
        arrays = {field.name: file.get_tensor(field.name) for field in fields(Learned)}
        return Learned(**arrays), file.metadata()["judgments"]


def frequent(rows: Rows) -> Rows:
    """Of these answers, those that recur most. A search always considers them."""
    distinct, counts = np.unique(rows, return_counts=True)
    order = np.argsort(-counts, kind="stable")[:_MOST_FREQUENT]
    return np.asarray(distinct[order[counts[order] > 1]])


def learn(examples: Sequence[Example], index: VectorIndex) -> Learned:
    """The weights are fitted on each question as the others see it, so they are not flattered."""
    spread = max(index.between()[1], LEAST_SPREAD)
    pairs = [(n, row) for n, one in enumerate(examples) for rows in one.answers for row in rows]
    learned = Learned(
        DEFAULTS,
        np.stack([one.vector for one in examples]),
        np.stack([_move(one, index) for one in examples]) / np.float32(spread),
        np.array(sorted(pairs), np.int64).reshape(-1, 2),
    )
    cases = []
    for number, one in enumerate(examples):
        if (target := one.target()).any():
            evidence, vectors = one.evidence.copy(), index.at(one.rows)
            evidence[:, JUDGED] = learned.evidence(one.vector, one.rows, vectors, number)
            cases.append((evidence, target))
    return replace(learned, weights=_fitted(cases))


def _move(example: Example, index: VectorIndex) -> Vectors:
    vectors = index.at(example.rows)
    found = _softmax(example.evidence @ DEFAULTS) @ vectors
    if not example.answers:
        target = example.target()
        return np.asarray(target.sum() * (target @ vectors - found))
    shown = [index.at(np.array(sorted(rows))) for rows in example.answers]
    nearest = [own[np.argmax(own @ example.vector)] for own in shown]
    return np.asarray(np.mean(nearest, axis=0) - found)


def _fitted(cases: Sequence[tuple[Vectors, Vectors]]) -> Vectors:
    """A softmax over each question's rows, with a prior at the defaults.

    The cosine keeps its weight, and the softmax has a temperature instead. So questions that are
    merely hard raise the temperature, and leave the weights as they are.
    """
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    firmness = _FIRMNESS / np.maximum(np.abs(DEFAULTS), 1) ** 2

    def loss(given: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        sharpness, weights = given[0], np.array([DEFAULTS[0], *given[1:]])
        total, slope = firmness @ (given - DEFAULTS) ** 2 / 2, np.zeros(len(given))
        for evidence, target in cases:
            chances = log_softmax(sharpness * evidence @ weights)
            total, slope = total - target @ chances, slope + (np.exp(chances) - target) @ evidence
        slopes = np.array([slope @ weights, *(sharpness * slope[1:])])
        return total, slopes + firmness * (given - DEFAULTS)

    bounds = [_BOUNDS.get(name, (0, None)) for name in WEIGHTS]
    found = minimize(loss, DEFAULTS.astype(float), jac=True, method="L-BFGS-B", bounds=bounds)
    return np.array([DEFAULTS[0], *found.x[1:]], np.float32)


def _softmax(scores: Vectors) -> Vectors:
    raised = np.exp(scores - scores.max())
    return np.asarray(raised / raised.sum())
