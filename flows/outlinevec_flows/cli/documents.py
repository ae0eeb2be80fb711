"""`outlinevec similar`, `documents` and `mcp`: questions about whole documents."""

import json
import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Annotated

import typer

from outlinevec.errors import UnreadableDocument
from outlinevec.workspace import Workspace
from outlinevec_flows.cli.filters import Markings, Since, Sources, Until, note_undated, scope_of
from outlinevec_flows.cli.output import print_lines
from outlinevec_flows.runtime.console import one_line

if TYPE_CHECKING:
    from outlinevec.index.documents import Cited
    from outlinevec.index.similar import Similar

log = logging.getLogger(__name__)

_AsJson = Annotated[bool, typer.Option("--json", help="Print a JSON array.")]
_LONGEST_SHOWN, _TAGS_SHOWN = 200, 8


def similar(
    context: typer.Context,
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="A document of any length or format.", readable=False),
    ],
    source: Sources = None,
    since: Since = None,
    until: Until = None,
    marking: Markings = None,
    limit: Annotated[
        int, typer.Option(min=1, max=100, metavar="N", help="The most documents to show.")
    ] = 10,
    as_json: _AsJson = False,
) -> None:
    """Find the corpus's documents that resemble a file.

    Each comes with the passages that match. The file is not stored or cached, so it may be TLP:RED.
    """
    from outlinevec.structure.files import annotate_content
    from outlinevec.structure.worker import read_bytes

    scope, workspace = scope_of(source, since, until, marking), Workspace.at(context.obj)
    try:
        data = read_bytes(file)
    except UnreadableDocument as error:
        raise UnreadableDocument(error.reason, f"{file}: {error.detail}") from error
    with ThreadPoolExecutor(1) as beside:  # another process reads the file while the index opens
        reading = beside.submit(annotate_content, data, file.name)
        from outlinevec.index.similar import corpus_directions, find_similar
        from outlinevec.searching import checked_index

        corpus_directions(index := checked_index(workspace))
    found = find_similar(index, asked := reading.result(), limit, scope)
    note_undated(index, scope)
    if asked.marking:
        log.info("the file is marked %s, and so is what the answer quotes of it", asked.marking)
    if not found or found[0].weak:
        log.info("nothing resembles it well" + "; these are the nearest" * bool(found))
    if as_json:
        typer.echo(json.dumps(list(map(asdict, found))))
    else:
        print_lines(line for n, one in enumerate(found, 1) for line in _readable(n, one))


def documents(
    context: typer.Context,
    source: Sources = None,
    since: Since = None,
    until: Until = None,
    marking: Markings = None,
    tag: Annotated[
        str | None,
        typer.Option(
            metavar="ID", help="Only documents that describe this entry, such as T1490, best first."
        ),
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The most documents to list.")
    ] = None,
    as_json: _AsJson = False,
) -> None:
    """List the corpus's documents, newest first.

    Each comes with its date, title, TLP marking and tags.
    """
    from outlinevec.index.documents import list_documents
    from outlinevec.searching import checked_index

    scope = scope_of(source, since, until, marking)
    found = list_documents(index := checked_index(Workspace.at(context.obj)), scope, tag, limit)
    note_undated(index, scope)
    if as_json:
        typer.echo(json.dumps(list(map(asdict, found))))
        return
    for one in found:
        tags = [own.id for own in one.tags[:_TAGS_SHOWN]] + ["..."] * (len(one.tags) > _TAGS_SHOWN)
        below = typer.style(one_line(" ".join([one.document, *tags])), dim=True)
        print_lines([f"{one.date or 'undated':10}  {_heading(one)}", f"{'':10}  {below}"])
    log.info("%d of %d documents", len(found), index.header.documents)


def mcp(
    context: typer.Context,
    catalog: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The catalog to tag texts with, if not the workspace's."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="The model whose vectors the tagger reads, as for `tag`.")
    ] = None,
) -> None:
    """Offer the corpus to an assistant, as an MCP server on standard input and output.

    Its tools search, read, compare, list and tag. None changes the corpus or reads a file by name.
    """
    from outlinevec.serving.assistants import create_server

    create_server(Workspace.at(context.obj), catalog, model).run()


def _heading(one: "Cited") -> str:
    marking = typer.style(f"[{one_line(one.marking)}] ", fg="yellow") if one.marking else ""
    return marking + typer.style(one_line(one.title), bold=True)


def _readable(number: int, one: "Similar") -> Iterator[str]:
    place = "  ".join(dict.fromkeys(filter(None, [one.document, one.date, one.url])))
    yield f"{number:>3}. {_heading(one)}  {one.score:.2f}"
    yield "     " + typer.style(one_line(place), dim=True)
    for pair in one.passages[:1]:
        yield f"     yours:  {one_line(shorten(pair.asked, _LONGEST_SHOWN, placeholder='...'))}"
        yield f"     theirs: {one_line(shorten(pair.text, _LONGEST_SHOWN, placeholder='...'))}"
