"""The development queries whose answer moved most, from vectors that the run has cached."""

from dataclasses import dataclass, replace

import numpy as np

from outlinevec.evaluation.comparison import DevelopmentSets
from outlinevec.evaluation.encoders import cached
from outlinevec.evaluation.results import RECENT
from outlinevec.evaluation.retrieval import Retrieval, ranks
from outlinevec.evaluation.task import Encode
from outlinevec.models.embedder import Embedder
from outlinevec.models.families import BASE
from outlinevec.registry.versions import Version
from outlinevec_flows.report.finished import FinishedRun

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

    def counted(self) -> "Moves":
        return replace(self, tasks=[replace(task, better=[], worse=[]) for task in self.tasks])


def moved_queries(run: FinishedRun) -> Moves | str:
    """The challenger against the former champion or, failing that, the off-the-shelf model."""
    sets = DevelopmentSets.of(run.suite)
    tasks = {**sets.benchmarks, **({RECENT: sets.recent} if sets.recent else {}), **sets.label_free}
    if not tasks:
        return "No retrieval task has development queries."
    new = run.challenger
    why = "There is no other champion and no off-the-shelf model to compare with."
    for old in (run.former, run.registered.get(BASE)):
        if old and old.model_hash != new.model_hash:
            before, after = _cached(run, old), _cached(run, new)
            try:
                found = [moves(name, task, before, after) for name, task in tasks.items()]
                return Moves(run.called(old), run.called(new), found)
            except _NotCached:
                why = f"The vectors of {run.called(old)} or {run.called(new)} are not cached."
    return why


def moves(name: str, task: Retrieval, before: Encode, after: Encode) -> TaskMoves:
    queries = task.queries["dev"]
    texts = [query.text for query in queries]
    old, new = (task.similarity(task.cosines(encode), queries) for encode in (before, after))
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


def _cached(run: FinishedRun, version: Version) -> Encode:
    def refuse() -> Embedder:
        raise _NotCached

    return cached(run.suite.vectors, version.vector_key, refuse)
