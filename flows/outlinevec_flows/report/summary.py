"""The page that a run ends with, as Markdown that also reads well on a terminal."""

from collections.abc import Sequence

from outlinevec.evaluation.results import Results, summary_tables
from outlinevec.models.families import BASE
from outlinevec.registry.decisions import Decision
from outlinevec.registry.versions import OVERALL, champion
from outlinevec_flows.report.advice import advice
from outlinevec_flows.report.finished import FinishedRun
from outlinevec_flows.report.limits import CANDIDATES, LABELS, TASKS, of_small_tasks
from outlinevec_flows.report.verdict import fate

_SMOKE_TEST = (
    "Smoke test: the sample's posts and evaluation sets are tiny, model-written and "
    "model-labelled. These scores show that the pipeline works, not how good a model is."
)
_READING = (
    "MRR is the mean reciprocal rank: 1 if the right answer always comes first, and 0.5 if it "
    "always comes second. ± is half the width of a 95% interval."
)
_LOSS = "Loss is in nats per vocabulary word, and it is the only score where lower is better."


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
        notes.append("A table headed `dev` shows development scores, for tasks with no test data.")
    notes.append(f"{_READING} {_LOSS}" if run.has_loss else _READING)
    notes += [TASKS, *of_small_tasks(run)]
    if params.prepare.train_on_labels:
        notes.append(LABELS)
    if {"tram", "annoctr"} & (set(params.benchmarks) - set(results.skipped)):
        notes.append(CANDIDATES)
    notes += [
        f"{'Failed' if name in params.families else 'Skipped'} {name}: {reason}."
        for name, reason in results.skipped.items()
    ]
    parts = [*map(markdown_table, scores), *notes, _decided(run.decisions), *run.notices]
    if best is not None:
        family = "the off-the-shelf model" if best.family == BASE else best.family
        parts.append(f"The champion is {family} ({best.uri}).")
    told = advice(run)
    parts.append(f"{told.gain}\nNext: {told.next_step}")
    return "\n\n".join(parts) + "\n"


def _decided(decisions: Sequence[Decision]) -> str:
    """The last decision on each registered model."""
    last = {decision.name: decision for decision in decisions}.values()
    lines = "\n".join(f"- {fate(decision)}" for decision in last)
    return f"The gate decides on development data which model is in use, the champion:\n\n{lines}"


def markdown_table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
