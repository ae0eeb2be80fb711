"""The development queries whose answer moved most, from vectors that the run has cached."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from outlinevec.evaluation.retrieval import Retrieval, ranks
from outlinevec.evaluation.task import Encode
from outlinevec.models.bases import Unavailable, find_base
from outlinevec.models.embedder import Vectors, unit
from outlinevec.models.families import BASE
from outlinevec.registry.versions import Version
from outlinevec_flows.report.finished import FinishedRun, family_of

_SHOWN = 4


class _NotCached(Exception):
    pass


@dataclass(frozen=True)
class Move:
    query: str
    before: int
    after: int
    answer: str
    mistaken_for: str  # the wrong candidate that the worse of the two models likes best


@dataclass(frozen=True)
class TaskMoves:
    task: str
    queries: int
    rose: int
    fell: int
    better: list[Move]
    worse: list[Move]


@dataclass(frozen=True)
class Moves:
    before: str
    after: str
    tasks: list[TaskMoves]


def moved_queries(run: FinishedRun) -> Moves | str:
    """The challenger against the former champion or, failing that, the off-the-shelf model."""
    tasks = [
        (n, t) for n, t in run.suite.tasks if isinstance(t, Retrieval) and t.queries.get("dev")
    ]
    if not tasks:
        return "No retrieval task has development queries."
    if (subject := _subject(run)) is None:
        return "This run trained no model."
    why = "There is no earlier champion and no off-the-shelf model to compare with."
    for label, key in _references(run, subject):
        before, after = (
            run.suite.vectors.wrap(k, _refuse) for k in (key, subject.model_hash or "")
        )
        try:
            return Moves(
                label, run.called(subject), [moves(*task, before, after) for task in tasks]
            )
        except _NotCached:
            why = f"The vectors of {label} or {run.called(subject)} are not in state/vectors."
    return why


def moves(name: str, task: Retrieval, before: Encode, after: Encode) -> TaskMoves:
    queries = task.queries["dev"]
    texts = [query.text for query in queries]
    old, new = (unit(encode(texts)) @ unit(encode(task.candidates)).T for encode in (before, after))
    was, now = ranks(old, queries), ranks(new, queries)
    gains = 1 / now - 1 / was

    def move(n: int) -> Move:
        right = sorted(queries[n].answers)
        winner, loser = (new[n], old[n].copy()) if gains[n] > 0 else (old[n], new[n].copy())
        loser[right] = -np.inf
        answer, mistake = right[winner[right].argmax()], int(loser.argmax())
        return Move(
            texts[n], int(was[n]), int(now[n]), *(task.candidates[c] for c in (answer, mistake))
        )

    order = np.argsort(-gains, kind="stable").tolist()
    rose, fell = [n for n in order if gains[n] > 0], [n for n in order[::-1] if gains[n] < 0]
    better, worse = (list(map(move, places[:_SHOWN])) for places in (rose, fell))
    return TaskMoves(name, len(queries), len(rose), len(fell), better, worse)


def _refuse(texts: Sequence[str]) -> Vectors:
    raise _NotCached


def _subject(run: FinishedRun) -> Version | None:
    """Where the base model won, the trained one that came nearest."""
    if family_of(run.challenger) != BASE:
        return run.challenger

    def merit(key: str) -> float:
        scores = run.scores(key).items()
        return sum(v for name, v in scores if name.startswith("dev.") and name.endswith(".mrr"))

    trained = [key for key in run.registered if key != BASE]
    return run.registered[max(trained, key=merit)] if trained else None


def _references(run: FinishedRun, subject: Version) -> Iterator[tuple[str, str]]:
    """Each model's name, and a key that its vectors may be cached under."""
    if run.former and run.former.model_hash not in (None, subject.model_hash):
        yield run.called(run.former), str(run.former.model_hash)
    if run.base_name:
        try:
            yield run.base_label, find_base(run.base_name, run.workspace.root).revision
        except Unavailable:
            return
