"""`outlinevec questions`: people's own questions, and what they judged to answer them."""

import logging
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from outlinevec.errors import OutlinevecError
from outlinevec.workspace import Workspace
from outlinevec_flows.cli.hints import command
from outlinevec_flows.cli.output import json_line, print_lines
from outlinevec_flows.runtime.console import one_line

log = logging.getLogger(__name__)

app = typer.Typer(
    no_args_is_help=True, help="Keep your own questions and judgments.", rich_markup_mode=None
)


@app.command()
def add(
    context: typer.Context,
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="One question to a line, or CSV or JSON Lines with `question` and, for a "
            "judgment, `document`, `quote` and `relevant`.",
        ),
    ],
) -> None:
    """Add questions, with or without their answers.

    Adding a file again changes only what you have changed in it. If a line is wrong, nothing is
    added.
    """
    from outlinevec.evaluation.judgments import store
    from outlinevec.evaluation.judgments.files import read_questions
    from outlinevec.evaluation.judgments.staleness import with_staleness
    from outlinevec.sources.manifest import read_manifest

    workspace = Workspace.at(context.obj)
    entries = read_manifest(workspace.manifest) if workspace.manifest.exists() else []
    given, before = read_questions(file, entries), store.read(workspace)
    store.add(workspace, given.questions, given.judgments)
    after, texts = store.read(workspace), {one.id: one.text for one in given.questions}
    own = set(given.judgments)
    for one, why in with_staleness(workspace) if own else ():
        if why and one in own:
            said = f"{texts[one.question]!r:.80} in {one.document}"
            log.warning("the judgment of %s does not count, since %s", said, why)
    questions = len(after.questions) - len(before.questions)
    judgments = len(after.digests() - before.digests())
    typer.echo(f"Added {_count(questions, 'question')} and {_count(judgments, 'judgment')}.")
    typer.echo(f"To judge hits, open /judge on the server:  {command(context.obj, 'serve')}")
    typer.echo(f"To compare the models:                     {command(context.obj, 'compare')}")


@app.command("list")
def list_questions(
    context: typer.Context,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a JSON array, with every judgment.")
    ] = False,
) -> None:
    """List the questions with their splits, and the judgments that are stale."""
    from outlinevec.evaluation.judgments import store
    from outlinevec.evaluation.judgments.staleness import with_staleness

    workspace, own = Workspace.at(context.obj), defaultdict[str, list[dict[str, Any]]](list)
    for one, why in with_staleness(workspace):
        row = asdict(one)
        own[row.pop("question")].append({**row, "stale": why})
    questions = store.read(workspace).questions
    if as_json:
        about = ({"id": q.id, "question": q.text, "split": q.split} for q in questions)
        listed = zip(about, questions, strict=True)
        rows = [{**row, "trained": q.trained, "judgments": own[q.id]} for row, q in listed]
        typer.echo(json_line(rows))
        return
    lines = [f"{'id':12}  {'split':8}  yes   no  question"] if questions else []
    for question in questions:
        said = [one["relevant"] for one in own[question.id] if not one["stale"]]
        counts = f"{said.count(True):3}  {said.count(False):3}"
        lines.append(f"{question.id}  {question.split:8}  {counts}  {question.text}")
        for row in (one for one in own[question.id] if one["stale"]):
            quote = f": {row['quote']!r:.100}" if row["quote"] else ""
            lines.append(f"{'':14}stale, since {row['stale']}: {row['document']}{quote}")
    judged = sum(any(not one["stale"] for one in own[q.id]) for q in questions)
    print_lines(map(one_line, [*lines, f"{_count(len(questions), 'question')}, {judged} judged"]))


@app.command()
def remove(
    context: typer.Context,
    names: Annotated[
        list[str], typer.Argument(metavar="QUESTION...", help="A question's id, or its text.")
    ],
) -> None:
    """Remove questions with their judgments. Earlier models' snapshots keep theirs."""
    from outlinevec.evaluation.judgments import store
    from outlinevec.evaluation.judgments.records import Question

    workspace = Workspace.at(context.obj)
    known = {one.id for one in store.read(workspace).questions}
    ids = {name if name in known else Question.of(name).id: name for name in names}
    if unknown := ids.keys() - known:
        said = ids[min(unknown)]
        raise OutlinevecError(f"there is no question {said!r:.100}; `questions list` has their ids")
    store.remove_questions(workspace, ids)
    typer.echo(f"Removed {_count(len(ids), 'question')}.")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
