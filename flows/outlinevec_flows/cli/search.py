"""`outlinevec search`: the corpus's sentences that best match a query."""

import json
import logging
import sys
from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from outlinevec.workspace import Workspace
from outlinevec_flows.runtime.console import one_line

if TYPE_CHECKING:
    from outlinevec.index.queries import Hit

log = logging.getLogger(__name__)

_DAY = ["%Y-%m-%d"]
_LONGEST_SHOWN = 400


def search(
    context: typer.Context,
    query: Annotated[
        str, typer.Argument(metavar="QUERY", help="Words, a CVE id, a hash or an address.")
    ],
    source: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this source; repeat for more.")
    ] = None,
    since: Annotated[
        datetime | None,
        typer.Option(
            formats=_DAY, metavar="YYYY-MM-DD", help="Only documents of this day or later."
        ),
    ] = None,
    until: Annotated[
        datetime | None,
        typer.Option(formats=_DAY, metavar="YYYY-MM-DD", help="Only those of this day or earlier."),
    ] = None,
    limit: Annotated[
        int, typer.Option(min=1, max=10_000, metavar="N", help="How many sentences.")
    ] = 10,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON array.")] = False,
    refresh: Annotated[
        bool, typer.Option("--refresh", help="Bring the index up to date first.")
    ] = False,
) -> None:
    """Find sentences in the corpus, by meaning and by words."""
    from outlinevec.index.editions import HEADER
    from outlinevec.index.queries import check_query, open_index
    from outlinevec.index.words import Scope
    from outlinevec_flows.config.params import read_params
    from outlinevec_flows.updates.indexing import refresh_index, warn_if_behind

    check_query(query)
    if since and until and since > until:
        raise typer.BadParameter("--since is after --until")
    workspace = Workspace.at(context.obj)
    params = read_params(workspace)
    if refresh or not (workspace.index / HEADER).exists():
        refresh_index(workspace, params)
    index = open_index(workspace.index)
    warn_if_behind(workspace, params, index.edition)
    scope = Scope(source or (), since.date() if since else None, until.date() if until else None)
    hits = index.search(query, limit, scope)
    if scope.days and index.undated:
        log.info("%d of %d documents have no date", index.undated, index.edition.documents)
    _note_absences(query, hits)
    if as_json:
        typer.echo(json.dumps([asdict(hit) for hit in hits]))
    elif hits:
        text = "\n\n".join(_readable(number, hit) for number, hit in enumerate(hits, start=1))
        encoding = sys.stdout.encoding or "utf-8"
        typer.echo(text.encode(encoding, "backslashreplace").decode(encoding))


def _note_absences(query: str, hits: "list[Hit]") -> None:
    from outlinevec.index.identifiers import find_identifiers

    if not hits:
        log.info("nothing was found")
    elif (asked := find_identifiers(query)) and not hits[0].exact:
        log.info("no sentence has %s; these are the nearest", " or ".join(asked))


def _readable(number: int, hit: "Hit") -> str:
    path = " > ".join(dict.fromkeys(filter(None, [hit.title, *hit.headings])))
    place = "  ".join(dict.fromkeys(filter(None, [hit.document, hit.date, hit.url])))
    lines = [
        typer.style(one_line(_excerpt(hit)), bold=True),
        typer.style(one_line(path), fg="cyan"),
        typer.style(one_line(place), dim=True),
    ]
    return f"{number:>3}. " + "\n     ".join(lines)


def _excerpt(hit: "Hit") -> str:
    """Of a long listing, the part around the identifier."""
    from outlinevec.index.identifiers import plain

    text, start = " ".join(hit.text.split()), 0
    if hit.exact and len(text) > _LONGEST_SHOWN:
        words = text.split(" ")
        at = next((n for n, word in enumerate(words) if hit.exact[0] in plain(word)), 0)
        start = max(0, len(" ".join(words[:at])) - _LONGEST_SHOWN // 4)
    end = start + _LONGEST_SHOWN
    return "..." * (start > 0) + text[start:end] + "..." * (end < len(text))
