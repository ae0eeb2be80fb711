"""Peak memory of training `ours`, on a workspace's prepared corpus and on ten copies of it.

Usage: python benchmarks/training_memory.py WORKSPACE
"""

import resource
import shutil
import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from outlinevec.corpus.recurrent.examples import Examples, Ints, PreparedCorpus, Texts
from outlinevec.models.recurrent.learner import RecurrentLearner
from outlinevec.models.recurrent.speed.measure import paper_settings
from outlinevec.training.loop import train
from outlinevec.training.settings import Schedule
from outlinevec.workspace import Workspace

COPIES = 10
SCHEDULE = Schedule(150, checks=1)


def write_copies(prepared: Path, folder: Path) -> None:
    """Each copy has texts of its own, as more documents would."""
    corpus = PreparedCorpus.open(prepared)
    texts, examples = corpus.texts, corpus.examples["train"]

    def repeated(values: Ints) -> Ints:
        return np.concatenate([values] * COPIES)

    def offsets(ends: Ints) -> Ints:
        return np.concatenate([[0], np.cumsum(repeated(np.diff(ends)))])

    def renumbered(numbers: Ints) -> Ints:
        shifts = range(0, COPIES * len(texts.oov_map), len(texts.oov_map))
        return np.concatenate([np.where(numbers < 0, -1, numbers + shift) for shift in shifts])

    shutil.copytree(prepared, folder, ignore=shutil.ignore_patterns("texts", "train"))
    arrays = (repeated(texts.tokens), offsets(texts.offsets), repeated(texts.oov_map))
    Texts(*arrays, repeated(texts.oov_cases)).save(folder / "texts")
    Examples(
        renumbered(examples.targets),
        renumbered(examples.previous),
        offsets(examples.governor_offsets),
        renumbered(examples.governor_texts),
        repeated(examples.governor_kinds),
    ).save(folder / "train")


def peak(prepared: Path) -> tuple[int, float]:
    """The number of targets, and resident megabytes, mapped pages of the corpus included."""
    corpus = PreparedCorpus.open(prepared)
    train(RecurrentLearner("ours", corpus, paper_settings("ours", 256, 64), SCHEDULE, 0), SCHEDULE)
    return len(corpus.examples["train"]), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main(workspace: Workspace) -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        get_context("spawn").Pool(1, None, (), 1) as pool,
    ):
        pool.apply(write_copies, (workspace.prepared, larger := Path(scratch, "prepared")))
        results = [pool.apply(peak, (folder,)) for folder in (workspace.prepared, larger)]
    for targets, megabytes in results:
        print(f"{targets:>10,} targets {megabytes:6.0f} MB")
    print(f"peak memory × {results[1][1] / results[0][1]:.2f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Workspace.at(sys.argv[1]))
