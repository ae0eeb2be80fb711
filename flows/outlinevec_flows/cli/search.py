"""`outlinevec search` and `vectors`: the corpus, for a query or for a vector store."""

import json
import logging
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from outlinevec.index.settings import Exported, Unit
from outlinevec.workspace import Workspace
from outlinevec_flows.cli.embed import Model
from outlinevec_flows.cli.filters import Markings, Since, Sources, Until, note_undated, scope_of
from outlinevec_flows.cli.output import print_lines, refuse_overwriting
from outlinevec_flows.runtime.console import one_line

if TYPE_CHECKING:
    from outlinevec.index.hits import Hit

log = logging.getLogger(__name__)

_LONGEST_SHOWN = 400


def search(
    context: typer.Context,
    query: Annotated[
        str,
        typer.Argument(
            metavar="QUERY", help="Plain text, or an identifier such as a CVE id or a hash."
        ),
    ],
    source: Sources = None,
    since: Since = None,
    until: Until = None,
    marking: Markings = None,
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="Search with another model than the index's, or with `base`, `bm25` or "
            "`base+bm25` alone.",
        ),
    ] = None,
    limit: Annotated[
        int, typer.Option(min=1, max=10_000, metavar="N", help="The most hits to show.")
    ] = 10,
    unit: Annotated[
        Unit, typer.Option(help="What a hit is. A document is shown by its best passage.")
    ] = "passage",
    per_document: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The most hits from one document.")
    ] = None,
    rerank: Annotated[
        bool, typer.Option("--rerank", help="Let a cross-encoder reorder the best hits.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON array.")] = False,
    refresh: Annotated[
        bool, typer.Option("--refresh", help="Bring the index up to date first.")
    ] = False,
) -> None:
    """Search the corpus by meaning and by words.

    Each hit comes with its title, headings, document, date, URL and TLP marking. The first search
    builds the index if there is none.
    """
    from outlinevec import searching
    from outlinevec.index.queries import Wanted, check_query
    from outlinevec.judging import systems
    from outlinevec_flows.services.indexing import refresh_index

    scope = scope_of(source, since, until, marking)
    check_query(query, limit, scope, Wanted(unit, per_document))
    workspace = Workspace.at(context.obj)
    if refresh:
        refresh_index(workspace)
    index = systems.open_system(workspace, model) if model else searching.checked_index(workspace)
    reranker = searching.open_reranker(workspace) if rerank else None
    hits = index.search(query, limit, scope, Wanted(unit, per_document, reranker))
    note_undated(index, scope)
    if hits and hits[0].expanded:
        log.info("searched also for %s", one_line(", ".join(hits[0].expanded)))
    by_tags = bool(index.tags and index.tags.sought(query))
    _note_absences(query, hits, literal=model not in systems.BASELINES and not by_tags)
    if as_json:
        typer.echo(json.dumps([asdict(hit) for hit in hits]))
    elif hits:
        print_lines(["\n\n".join(_readable(n, hit) for n, hit in enumerate(hits, start=1))])


def vectors(
    context: typer.Context,
    out: Annotated[Path, typer.Argument(metavar="OUT.parquet", help="The file to write.")],
    model: Model = "champion",
    unit: Annotated[
        Exported | None,
        typer.Option(help="What a row is. The default is `sentence`, or that of `--since`."),
    ] = None,
    since: Annotated[
        Path | None,
        typer.Option(
            metavar="EARLIER.parquet",
            help="Write only what has changed since this file, with `deleted` rows for the ids "
            "that are gone.",
        ),
    ] = None,
) -> None:
    """Write the corpus's vectors to a Parquet file.

    Each row has `id`, `text`, `vector` and `model`, and says where the text is from. An id stays
    the same from one model to the next, so the file can fill or update a vector store.
    """
    from outlinevec.corpus_vectors import export_vectors

    refuse_overwriting("`vectors`", out, [since] if since else [])
    written = export_vectors(Workspace.at(context.obj), model, unit, out, since)
    deleted = f", and {written.deleted} deleted ids," if since else ""
    typer.echo(one_line(f"Wrote {written.rows} vectors of {written.model}{deleted} to {out}"))


def _note_absences(query: str, hits: "list[Hit]", *, literal: bool) -> None:
    from outlinevec.identifiers import find_identifiers

    if not hits:
        log.info("nothing was found")
    elif (asked := find_identifiers(query)) and not hits[0].exact and literal:
        log.info("no sentence has %s; these are the nearest", " or ".join(asked))
    elif hits[0].weak:
        log.info("nothing matches well; these are the nearest")


def _readable(number: int, hit: "Hit") -> str:
    path = " > ".join(dict.fromkeys(filter(None, [hit.title, *hit.headings])))
    place = "  ".join(dict.fromkeys(filter(None, [hit.document, hit.date, hit.url])))
    marking = typer.style(f"[{one_line(hit.marking)}] ", fg="yellow") if hit.marking else ""
    lines = [
        marking + typer.style(one_line(_excerpt(hit)), bold=True),
        typer.style(one_line(path), fg="cyan"),
        typer.style(one_line(place), dim=True),
    ]
    return f"{number:>3}. " + "\n     ".join(lines)


def _excerpt(hit: "Hit") -> str:
    """Cells and items stay apart. Of a long listing, it is the part around the identifier."""
    from outlinevec.spelling import plain

    apart = hit.excerpt if hit.role == "code" else hit.excerpt.replace("\n", " · ")
    text, start = " ".join(apart.split()), 0
    if hit.exact and len(text) > _LONGEST_SHOWN:
        words = text.split(" ")
        at = next((n for n, word in enumerate(words) if hit.exact[0] in plain(word)), 0)
        start = max(0, len(" ".join(words[:at])) - _LONGEST_SHOWN // 4)
    end = start + _LONGEST_SHOWN
    return "..." * (start > 0) + text[start:end] + "..." * (end < len(text))
