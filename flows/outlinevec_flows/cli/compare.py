"""`outlinevec compare`: search under several models, on people's own questions."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from outlinevec.errors import OutlinevecError
from outlinevec.storage import write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.cli.hints import command
from outlinevec_flows.cli.output import in_columns, json_line, print_lines, refuse_overwriting
from outlinevec_flows.runtime.console import one_line

if TYPE_CHECKING:
    from outlinevec.judging.comparison import Comparison

log = logging.getLogger(__name__)

_SHOWN_QUESTIONS, _SHOWN_CHARACTERS = 20, 100


def compare(
    context: typer.Context,
    models: Annotated[
        list[str] | None, typer.Argument(metavar="[MODEL]...", help="More models to compare.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every hit.")] = False,
    html: Annotated[
        Path | None,
        typer.Option(metavar="OUT", help="Where to write the page, if not reports/compare.html."),
    ] = None,
) -> None:
    """Compare search under several models on your own questions.

    It scores the champion, the base, BM25, and the base with BM25, on all judged questions that no
    model trained on. It logs the scores to MLflow, and writes a page with the hits side by side.
    """
    from outlinevec.evaluation.judgments import store
    from outlinevec.index.withdrawals import read_withdrawn
    from outlinevec.judging import comparison
    from outlinevec.judging.panel import Panel

    workspace = Workspace.at(context.obj)
    refuse_overwriting("--html", html, [workspace.params, store.store_file(workspace)])
    withdrawn, stored = read_withdrawn(workspace), store.read_whole(workspace)
    judged = stored.of_documents(store.served(workspace))
    unserved = len(stored.judgments) - len(judged.judgments)
    found = comparison.compare(Panel(workspace, models or ()), judged, unserved)
    if read_withdrawn(workspace).documents - withdrawn.documents:
        raise OutlinevecError("a document was withdrawn meanwhile; run `compare` again")
    if as_json:
        typer.echo(json_line(found.as_json()))
    else:
        print_lines(map(one_line, _scores(found) if found.questions else _hits(found)))
        print_lines(found.notes())
    if not judged.questions:
        log.info("there are no questions yet: %s", command(context.obj, "questions", "add", "FILE"))
    elif not found.questions:
        log.info("to get scores, judge the hits at /judge: %s", command(context.obj, "serve"))
    if html or workspace.is_writable:
        write_text(page := html or workspace.reports / "compare.html", "".join(found.page()))
        log.info("wrote %s", page)
    if found.questions and (workspace.is_writable or workspace.tracking_url):
        from outlinevec.judging.tracking import log_questions
        from outlinevec.registry.store import open_store

        log_questions(open_store(workspace), found)


def _scores(found: "Comparison") -> Iterator[str]:
    yield from in_columns(found.table())
    yield ""
    yield f"Judged questions that no model trained on: {found.questions}. Intervals are 95%."
    yield from found.verdicts()


def _hits(found: "Comparison") -> Iterator[str]:
    """Each system's first, since the page has them all."""
    width = max(map(len, found.systems))
    for one in found.asked[:_SHOWN_QUESTIONS]:
        yield one.answered.question.text
        for name, places in one.rankings.items():
            shown = "(nothing)"
            if places:
                hit = found.panel.passage(places[0]).hit
                marking = f"[{hit.marking}] " if hit.marking else ""
                shown = (
                    f"{marking}{hit.document}: {' '.join(hit.text.split()):.{_SHOWN_CHARACTERS}}"
                )
            yield f"  {name:{width}}  {shown}"
        yield ""
