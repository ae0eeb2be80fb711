"""Scores under the names that every model shares: `<split>.<task>.<metric>`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from outlinevec.evaluation.task import Scores
from outlinevec.storage import check_format, read_json, write_json

FORMAT = 1

HEADLINES = {
    "vocabulary_words": "loss",
    "shuffled": "shuffled loss",
    "accuracy": "{task} accuracy",
    "probe_pearson": "{task} probe r",
    "cosine_spearman": "{task} cosine ρ",
    "mrr": "{task} MRR",
    "ndcg_10": "{task} nDCG@10",
    "recall_100": "{task} recall@100",
}
"""The metrics that the summary table shows, with their labels."""

QUESTIONS, BENCHMARKS, LABEL_FREE = "judged questions", "benchmarks", "label-free tasks"
SECTIONS, MASKED, LINKS = "sections", "masked", "links"
RECENT, SIMILARITY = "recent posts", "general similarity"
BM25, FUSED = "bm25", "base+bm25"
UNIGRAM = "unigram"  # the baseline of the recurrent families' loss
MEANS = (QUESTIONS, BENCHMARKS, LABEL_FREE, SIMILARITY)
MADE_UP = (LABEL_FREE, RECENT, SECTIONS, MASKED, LINKS)
"""Whose queries no person has asked."""
FEWEST_TO_DECIDE = 30  # with fewer queries, a set would promote models by chance


@dataclass(frozen=True)
class Results:
    rows: dict[str, dict[str, float]] = field(default_factory=dict)  # by model or baseline
    skipped: dict[str, str] = field(default_factory=dict)  # benchmarks and models, with the reason

    def add(self, row: str, task: str, scores: Scores) -> None:
        named = {f"{split}.{task}.{metric}": value for (split, metric), value in scores.items()}
        self.rows.setdefault(row, {}).update(named)

    def save(self, path: Path) -> None:
        write_json(path, {"format": FORMAT, **asdict(self)})

    @classmethod
    def load(cls, *paths: Path) -> "Results":
        joined = cls()
        for path in paths:
            stored = read_json(path)
            check_format(path, stored["format"], FORMAT)
            joined.rows.update(stored["rows"])
            joined.skipped.update(stored["skipped"])
        return joined


@dataclass(frozen=True)
class Comparison:
    """One development set, or a mean of several, for the challenger and the model it must beat.

    `low` and `high` bound the difference by a paired bootstrap; similarity sets have no bounds.
    With a number of judged `questions`, which may be few, the interval is Student's.
    """

    name: str
    challenger: float
    champion: float
    low: float | None = None
    high: float | None = None
    questions: float | None = None

    @property
    def gain(self) -> float:
        return self.challenger - self.champion


def in_order(comparisons: Sequence[Comparison]) -> tuple[Comparison, ...]:
    first = [QUESTIONS, BENCHMARKS, LABEL_FREE, RECENT, SIMILARITY]
    return tuple(sorted(comparisons, key=lambda c: ([*first, c.name].index(c.name), c.name)))


def headlines(metrics: Mapping[str, float], split: str) -> dict[str, str]:
    """One row's headline metrics on a split, by label. An interval shows as its half-width."""
    shown = {}
    for name, value in metrics.items():
        of_split, task, metric = name.split(".")
        if of_split == split and metric in HEADLINES:
            text = f"{value:.3f}"
            if f"{name}_low" in metrics:
                text += f" ±{(metrics[f'{name}_high'] - metrics[f'{name}_low']) / 2:.2f}"
            shown[HEADLINES[metric].format(task=task)] = text
    return shown


def summary_tables(results: Results, split: str) -> list[list[list[str]]]:
    """Tables of retrieval, of sentence pairs and of loss: a header, then a line per model."""
    rows = {row: headlines(metrics, split) for row, metrics in results.rows.items()}
    labels = dict.fromkeys(label for shown in rows.values() for label in shown)
    retrieval = [label for label in labels if label.endswith(("MRR", "@10", "@100"))]
    loss = [label for label in labels if label.endswith("loss")]
    if not any(label in shown for row, shown in rows.items() for label in loss if row != UNIGRAM):
        labels, loss = dict.fromkeys(label for label in labels if label not in loss), []
    pairs = [label for label in labels if label not in (*retrieval, *loss)]
    return [
        [
            [split, *columns],
            *(
                [row, *(shown.get(label, "") for label in columns)]
                for row, shown in rows.items()
                if not shown.keys().isdisjoint(columns)
            ),
        ]
        for columns in (retrieval, pairs, loss)
        if columns
    ]
