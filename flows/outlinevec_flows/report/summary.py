"""The page that a run ends with, as Markdown that also reads well on a terminal."""

from collections.abc import Sequence

from outlinevec.evaluation.results import Results, summary_tables
from outlinevec.models.families import BASE
from outlinevec.registry.decisions import Decision
from outlinevec.registry.versions import OVERALL, champion
from outlinevec_flows.report.advice import advice
from outlinevec_flows.report.finished import FinishedRun
from outlinevec_flows.report.limits import CANDIDATES, LABELS

_SMOKE_TEST = (
    "Smoke test: the sample's posts and evaluation sets are tiny, model-written and "
    "model-labelled. These scores show that the pipeline works, not how good a model is."
)
_READING = "± is half a 95% bootstrap interval over documents."
_LOSS = "Loss is in nats per vocabulary word, and lower is better; elsewhere higher is better."


def results_page(run: FinishedRun) -> str:
    results, params, best = run.results, run.params, champion(run.store, OVERALL)
    notes = [_SMOKE_TEST] if params.smoke_test else []
    scores = summary_tables(results, "test")
    untested = {
        row: {name: v for name, v in found.items() if name.replace("dev", "test", 1) not in found}
        for row, found in results.rows.items()
    }
    if more := summary_tables(Results(untested), "dev"):
        scores += more
        notes.append("The tables headed `dev` are of tasks whose test split is empty.")
    notes.append(f"{_READING} {_LOSS}" if run.has_loss else _READING)
    if params.prepare.train_on_labels:
        notes.append(LABELS)
    if {"tram", "annoctr"} & (set(params.benchmarks) - set(results.skipped)):
        notes.append(CANDIDATES)
    notes += [
        f"{'Failed' if name in params.families else 'Skipped'} {name}: {reason}."
        for name, reason in results.skipped.items()
    ]
    parts = [*map(markdown_table, scores), *notes, _decided(run.decisions)]
    if best is not None:
        family = "the unadapted base model" if best.family == BASE else best.family
        parts.append(f"The champion is {family} ({best.uri}).")
    told = advice(run)
    parts.append(f"{told.gain}\nNext: {told.next_step}")
    return "\n\n".join(parts) + "\n"


def _decided(decisions: Sequence[Decision]) -> str:
    """The last word on each registered model."""
    rows = [["registered model", "champion", "challenger", "decision"]]
    for last in {decision.name: decision for decision in decisions}.values():
        holder = f"version {last.champion}" if last.champion else "none"
        rows.append([last.name, holder, last.challenger, f"{last.verb}: {last.reason}"])
    return markdown_table(rows)


def markdown_table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
