"""Loss curves as CSV, which `dvc plots` draws."""

import csv
from collections.abc import Iterable
from pathlib import Path

from outlinevec.storage import write_text
from outlinevec.training.loop import Check


def write_curve(path: Path, curve: Iterable[Check]) -> None:
    rows = (f"{check.step},{check.train_loss:.5f},{check.dev_loss:.5f}\n" for check in curve)
    write_text(path, "step,train_loss,dev_loss\n" + "".join(rows))


def read_curve(path: Path) -> list[Check]:
    return [
        Check(int(row["step"]), float(row["train_loss"]), float(row["dev_loss"]))
        for row in csv.DictReader(path.read_text().splitlines())
    ]
