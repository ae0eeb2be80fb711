"""Writes a run's report, and files it and the models' cards in MLflow.

MLflow may be a team's server and a report is passed around, so only a second page has quotes.
"""

from dataclasses import replace

from outlinevec.models.families import BASE
from outlinevec.registry.versions import OVERALL, versions
from outlinevec.storage import write_text
from outlinevec_flows.report.corpus import MakeUp, make_up
from outlinevec_flows.report.finished import FinishedRun
from outlinevec_flows.report.queries import moved_queries
from outlinevec_flows.report.rendering import render_card, render_page

REPORT, FIRST_REPORT, CARD = "report.html", "first-report.html", "card.md"
WITH_QUOTES = "report-with-quotes.html"

_LONGEST_DESCRIPTION = 5000  # the width of MLflow's column
_CUT = f"\n\nThe rest is in the run's {CARD}.\n"


def publish(run: FinishedRun) -> str:
    """Returns the id of an MLflow run that holds the page: the overall challenger's, if it can."""
    workspace, params, store, registered = run.workspace, run.params, run.store, run.registered
    corpus, moves = make_up(workspace, params, run.suite.open_pairs), moved_queries(run)
    write_text(workspace.reports / WITH_QUOTES, render_page(run, corpus, moves, quotes=True))
    corpus, moves = _counted(corpus), moves if isinstance(moves, str) else moves.counted()
    page = render_page(run, corpus, moves, quotes=False)
    write_text(workspace.report, page)

    client, overall = store.client, versions(store, OVERALL)
    for key, version in registered.items():
        # A later run that offers the same model replaces its report, so the first is kept too.
        if FIRST_REPORT not in {file.path for file in client.list_artifacts(version.run_id)}:
            client.log_text(version.run_id, page, FIRST_REPORT)
        client.log_text(version.run_id, page, REPORT)
        card = render_card(run, corpus, key)
        client.log_text(version.run_id, card, CARD)
        if len(card) > _LONGEST_DESCRIPTION:
            card = card[: _LONGEST_DESCRIPTION - len(_CUT)].rpartition("\n")[0] + _CUT
        for same in (version, *(v for v in overall if v.model_hash == version.model_hash)):
            client.update_model_version(same.name, str(same.number), card)
    preferred = (run.challenger.family, *(key for key in registered if key != BASE), BASE)
    return next(registered[key].run_id for key in preferred if key in registered)


def _counted(corpus: MakeUp) -> MakeUp:
    """Without the documents' names and addresses, and without what was wrong with them."""
    return replace(
        corpus,
        sources=[replace(source, hosts=[]) for source in corpus.sources],
        quarantine=[replace(group, examples=[]) for group in corpus.quarantine],
        failing=dict.fromkeys(corpus.failing, "the status command says why."),
    )
