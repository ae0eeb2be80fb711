"""The benchmarks by name, read from a workspace's data/benchmarks folder."""

import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from outlinevec.errors import OutlinevecError
from outlinevec.evaluation.benchmarks import general, own, sample, techniques
from outlinevec.evaluation.benchmarks.files import Absent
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


def load_benchmarks(folder: Path, names: Iterable[str]) -> Benchmarks:
    """An absent benchmark is skipped. A damaged one is an error, as is a user's missing file."""
    loaded = Benchmarks({}, {})
    for name in names:
        if own.is_file_name(name):
            loaded.tasks[own.task_name(name)] = own.read_pairs(folder / name)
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
    return loaded
