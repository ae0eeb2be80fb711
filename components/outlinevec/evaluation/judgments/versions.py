"""`data/judgments/`: the judgments as a run took them, which DVC versions and the stages read.

Each part is a file of its own, so that a stage runs again only when its own part changes.
"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Literal, get_args

from outlinevec.evaluation.judgments.records import Correction, Judged, Judgment, Question
from outlinevec.storage import check_format, read_json, remove_drafts, write_bytes
from outlinevec.workspace import Workspace

FORMAT = 1
FOLDER = "data/judgments"
Part = Literal["train", "held_out", "unjudged", "corrections"]


def part_file(workspace: Workspace, part: Part) -> Path:
    return workspace.root / FOLDER / f"{part}.json"


def read_part(workspace: Workspace, part: Part) -> Judged:
    """Empty before the first run."""
    if not (path := part_file(workspace, part)).exists():
        return Judged()
    stored = read_json(path)
    check_format(path, stored["format"], FORMAT)
    return Judged(
        tuple(Question(**row) for row in stored["questions"]),
        tuple(Judgment(**row) for row in stored["judgments"]),
        tuple(Correction(**row) for row in stored["corrections"]),
    )


def read_version(workspace: Workspace) -> Judged:
    return Judged.joined(read_part(workspace, part) for part in get_args(Part))


def write_version(workspace: Workspace, judged: Judged) -> None:
    answered = {one.question for one in judged.judgments}
    parts: dict[Part, Judged] = {
        "train": judged.of_questions(lambda q: q.id in answered and q.split == "train"),
        "held_out": judged.of_questions(lambda q: q.id in answered and q.split != "train"),
        "unjudged": judged.of_questions(lambda q: q.id not in answered),
        "corrections": Judged(corrections=judged.corrections),
    }
    for name, part in parts.items():
        rows = {kind: sorted(one, key=str) for kind, one in asdict(part).items()}
        content = json.dumps({"format": FORMAT, **rows}, indent=1, ensure_ascii=False).encode()
        remove_drafts(path := part_file(workspace, name))
        if not path.exists() or path.read_bytes() != content:
            write_bytes(path, content)
