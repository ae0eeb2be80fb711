"""The options that choose among the corpus's documents."""

import logging
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from outlinevec.index.queries import Index
    from outlinevec.index.scope import Scope

log = logging.getLogger(__name__)

_DAY = ["%Y-%m-%d"]

Sources = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Only this source. Repeat for more.")
]
Since = Annotated[
    datetime | None,
    typer.Option(formats=_DAY, metavar="YYYY-MM-DD", help="Only documents of this day or later."),
]
Until = Annotated[
    datetime | None,
    typer.Option(formats=_DAY, metavar="YYYY-MM-DD", help="Only documents of this day or earlier."),
]
Markings = Annotated[
    list[str] | None,
    typer.Option(
        metavar="LABEL",
        help="Only documents with this TLP marking, or with `none`. Repeat for more.",
    ),
]


def scope_of(sources: Sources, since: Since, until: Until, markings: Markings) -> "Scope":
    from outlinevec.index.scope import Scope

    if since and until and since > until:
        raise typer.BadParameter("--since is after --until")
    first, last = (day.date() if day else None for day in (since, until))
    (scope := Scope(sources or (), first, last, markings or ())).check()
    return scope


def note_undated(index: "Index", scope: "Scope") -> None:
    if scope.days and (undated := index.rows.undated):
        log.info("%d of %d documents have no date", undated, index.header.documents)
