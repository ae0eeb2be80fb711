"""The benchmarks by name, read from a workspace's data/benchmarks folder."""

import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from outlinevec.corpus.splits import position
from outlinevec.errors import OutlinevecError
from outlinevec.evaluation.benchmarks import beir, general, own, sample, techniques
from outlinevec.evaluation.benchmarks.files import Absent
from outlinevec.evaluation.retrieval import Query, Retrieval
from outlinevec.evaluation.task import Task

BENCHMARKS: dict[str, Callable[[Path], Task]] = {
    "mrpc": general.mrpc,
    "sick": general.sick,
    "stsb": general.stsb,
    "tram": techniques.tram,
    "annoctr": techniques.annoctr,
    "sample-paraphrase": sample.paraphrase,
    "sample-similarity": sample.similarity,
    "sample-techniques": sample.techniques,
}


@dataclass(frozen=True)
class Benchmarks:
    tasks: dict[str, Task]
    skipped: dict[str, str]  # each with the reason
    labels: list[tuple[str, str]] = field(default_factory=list)  # (query, answer), to train on


def load_benchmarks(
    folder: Path, names: Iterable[str], train_on_labels: bool = False
) -> Benchmarks:
    """An absent benchmark is skipped. A damaged one is an error, as is a user's missing file."""
    loaded = Benchmarks({}, {})
    for name in names:
        if (task := read_own(folder, name)) is not None:
            if train_on_labels and isinstance(task, Retrieval):
                task = _with_training_part(task)
                answers = ((q, n) for q in task.queries["train"] for n in sorted(q.answers))
                loaded.labels.extend((q.text, task.candidates[n]) for q, n in answers)
            loaded.tasks[own.task_name(name)] = task
            continue
        try:
            loaded.tasks[name] = BENCHMARKS[name](folder)
            if not loaded.tasks[name].held_out().queries:
                raise ValueError("it has no development or test rows")
        except Absent as error:
            loaded.skipped[name] = str(error)
        except (ValueError, LookupError, TypeError, OSError, EOFError, zlib.error) as error:
            raise OutlinevecError(
                f"the benchmark {name} in {folder} is damaged ({error!r:.200}); "
                "delete its folder and run `outlinevec data fetch`"
            ) from error
    if train_on_labels and not loaded.labels:
        raise OutlinevecError(
            "prepare.train_on_labels is set, but `benchmarks` in params.yaml names no queries and "
            "answers of your own; add some, or set it to false"
        )
    return loaded


def read_own(folder: Path, name: str) -> Task | None:
    """None unless the name is that of a user's file of pairs, or folder in BEIR's layout."""
    if own.is_file_name(name):
        return own.read_named(folder, name)
    if name not in BENCHMARKS and beir.is_benchmark(folder / name):
        return beir.read_benchmark(folder / name)
    return None


def _with_training_part(task: Retrieval) -> Retrieval:
    """Without a `train` split, half of `dev` becomes one, and judges no more."""
    if task.queries.get("train"):
        return task
    parts = {"train": list[Query](), "dev": list[Query]()}
    for query in task.queries["dev"]:
        place = position(f"labels {query.report or query.text}")
        parts["train" if place < 0.5 else "dev"].append(query)
    return replace(task, queries={**task.queries, **parts})
