"""The scores as Markdown tables, and as MLflow's metrics."""

from collections.abc import Iterator, Mapping

from outlinevec.coreference.scoring.labelled import ALL
from outlinevec.coreference.scoring.muc import Tally
from outlinevec.coreference.scoring.tasks import Row

Results = dict[tuple[str, str], dict[Row, Tally]]
"""By task and split."""

_TITLES = {
    "security": "References in AnnoCTR's reports (model-labelled)",
    "masked": "Masked names in AnnoCTR's reports (a derived task)",
    "entities": "Entity spans in AnnoCTR's reports",
    "wikicoref": "WikiCoref",
    "gap": "GAP, with page context",
}


def metrics(results: Results) -> dict[str, float]:
    return {
        f"{split}.{task}.{row.method}.{row.measure}.{row.type}.{name}": getattr(tally, name)
        for (task, split), scores in results.items()
        for row, tally in scores.items()
        for name in ("precision", "recall", "f1")
    }


def markdown(results: Results, skipped: Mapping[str, str]) -> str:
    lines = [
        "# Coreference",
        "",
        "Each cell is precision / recall / F1. In brackets is the number of right answers to find.",
        "For AnnoCTR, `dev` is its training and development reports together.",
    ]
    for (task, split), scores in results.items():
        lines += ["", f"## {_TITLES[task]}: {split}", "", *_table(scores)]
    for task, reason in skipped.items():
        lines += ["", f"## {_TITLES[task]}", "", f"Skipped: {reason}"]
    return "\n".join(lines) + "\n"


def _table(scores: Mapping[Row, Tally]) -> Iterator[str]:
    """The overall scores, then each type's MUC or span score, the commonest type first."""
    wanted = {
        (row.measure, row.type): tally.wanted
        for row, tally in scores.items()
        if tally.wanted and (row.measure != "links" or row.type == ALL)
    }
    columns = sorted(wanted, key=lambda column: (-wanted[column], column[1], column[0] == "links"))
    yield "| method | " + "".join(f"{m}, {kind} ({wanted[m, kind]}) | " for m, kind in columns)[:-1]
    yield "| --- " * (len(columns) + 1) + "|"
    for method in dict.fromkeys(row.method for row in scores):
        tallies = (scores.get(Row(method, *column), Tally()) for column in columns)
        cells = (f"{t.precision:.3f} / {t.recall:.3f} / {t.f1:.3f}" for t in tallies)
        yield f"| {method} | {' | '.join(cells)} |"
