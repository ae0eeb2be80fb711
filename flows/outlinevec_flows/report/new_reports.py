"""Adds a run's new documents to its page with quotes, once the index has them and their tags."""

from collections.abc import Collection
from dataclasses import dataclass

from outlinevec.index.documents import Listed, list_documents
from outlinevec.index.queries import Index
from outlinevec.index.repeats import repeated
from outlinevec.index.scope import Scope
from outlinevec.storage import write_text
from outlinevec.workspace import Workspace
from outlinevec_flows.report.publishing import WITH_QUOTES
from outlinevec_flows.report.rendering import render_section

MOST_LISTED = 500
_PLACE = "<!-- new reports -->"


@dataclass(frozen=True)
class NewReport:
    about: Listed
    repeats: list[str]


def new_reports(index: Index, new: Collection[str]) -> list[NewReport]:
    """Newest first. Of two new ones, the older counts as earlier."""
    found, later = [], set[str]()
    for one in list_documents(index, Scope(documents=new), limit=MOST_LISTED):
        later.add(one.document)
        found.append(NewReport(one, repeated(index, one.document, later)))
    return found


def add_new_reports(workspace: Workspace, index: Index, new: Collection[str]) -> None:
    count = len(index.rows.listed(Scope(documents=new)))
    section = render_section(
        "new_reports.html", reports=new_reports(index, new), count=count, tagged=bool(index.tags)
    )
    page = workspace.reports / WITH_QUOTES
    write_text(page, page.read_text(encoding="utf-8").replace(_PLACE, section, 1))
